#include "runtime/session/background.hpp"

#include <algorithm>

#include "runtime/session/background_line.hpp"

namespace dcl {

background::background(const foreground& of, const declarations& declared, observer& listener)
    : of_(of),
      line_(
          std::make_unique<background_line>(of.ranks, declared, of.devices, of.results, listener)),
      last_block_(of.data_of.size()),
      version_lent_(of.data_of.size(), -1) {
  of_.steps.holds_line = [this](const std::string& line) { return line_->holds_line(line); };
}

background::~background() = default;

void background::add(const background_block& block, session::block_body body,
                     std::shared_ptr<const team> shares) {
  ++blocks_;
  background_line::block added{{.shares = std::move(shares), .grids = of_.steps.state().grids},
                               std::move(body),
                               block.share,
                               block.prints};
  const auto lend = [&](buffer name) {
    last_block_[index_of(name)] = blocks_;
    if (of_.is_away[index_of(name)] != 0) return;
    const buffer_id data = of_.data_of[index_of(name)];
    added.given.names.emplace_back(name, data);
    const int64_t version = of_.steps.state()[data].version;
    if (std::exchange(version_lent_[index_of(data)], version) != version)
      added.given.contents.push_back(of_.steps.contents_of(data));
  };
  std::ranges::for_each(block.reads, lend);
  std::ranges::for_each(block.changes, lend);
  for (const buffer name : block.changes) of_.is_away[index_of(name)] = 1;

  std::erase_if(variables_, [](const auto& lent) { return lent.second.cell.use_count() == 1; });
  for (const std::shared_ptr<void>& cell : block.variables)
    variables_[cell.get()] = {cell, blocks_};
  for (const std::string& name : block.datasets)
    datasets_[name.empty() ? "" : normal_name(name)] = blocks_;
  of_.steps.add_action(
      [this, added = std::move(added)]() mutable { line_->add(std::move(added)); });
}

void background::wait_for(int64_t block) {
  of_.steps.drain();
  line_->retire(block);
}

void background::wind_down() {
  line_->turns().check();
  of_.steps.drain();
  // A rank whose blocks end sooner reports the error, while the one that prints is still at work.
  constexpr instant patience = 5'000'000'000;
  for (std::optional<instant> reported; !reported || clock_now() < *reported + patience;) {
    try {
      return line_->wait_for_ends();
    } catch (const peer_failure&) {
      reported = reported.value_or(clock_now());
    }
  }
}

void background::bring_back(buffer name) {
  wait_for(last_block_[index_of(name)]);
  const pipeline::mark::buffer contents = line_->take_back(name);
  of_.steps.adopt(contents);
  of_.data_of[index_of(name)] = contents.data;
  of_.is_away[index_of(name)] = 0;
  version_lent_[index_of(contents.data)] = -1;
}

void background::wait_for_variable(const void* cell) {
  const auto lent = variables_.find(cell);
  if (lent == variables_.end()) return;
  wait_for(lent->second.last_block);
  variables_.erase(lent);
}

void background::wait_for_dataset(const std::string& name) {
  int64_t last = 0;
  for (const std::string& key : {std::string(), normal_name(name)}) {
    if (const auto found = datasets_.find(key); found != datasets_.end())
      last = std::max(last, found->second);
  }
  wait_for(last);
}

/// Getting anything back runs all the steps and marks that wait. So when a mark is reached, what
/// was lent at it is still lent, and no later block has begun.
void background::add_to(pipeline::mark& added, const plan_state& state) {
  std::vector<std::tuple<std::size_t, kept::address, std::shared_ptr<void>>> lent;
  if (!variables_.empty()) {
    const std::vector<kept::address> all = state.variables();
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto found = variables_.find(std::visit([](const void* cell) { return cell; }, all[i]));
      if (found != variables_.end()) lent.emplace_back(i, all[i], found->second.cell);
    }
  }
  added.complete = [this, blocks = blocks_, is_away = of_.is_away,
                    lent = std::move(lent)](pipeline::mark& whole) {
    line_->retire(blocks);
    for (const auto& [index, address, cell] : lent)
      describe_variable(address, whole.place.variables[index]);
    for (std::uint32_t name = 0; name < is_away.size(); ++name) {
      if (is_away[name] != 0) whole.buffers[name] = line_->inside().contents_of(buffer{name});
    }
  };
}

void background::between_steps() { line_->between_steps(); }
void background::go_away() { line_->turns().go_away(); }
void background::come_back() { line_->turns().come_back(); }

void background::add_progress(progress_sample& to) {
  const slice_feeder::figures done = line_->turns().slices().done();
  to.kernel_seconds += done.seconds;
  to.streaming_seconds += done.streaming_seconds;
}

void background::add_activity() {
  of_.ranks.recorded.add_background(line_->inside().ranks().recorded);
}

void background::add_figures(run_figures& to) {
  background_session& inside = line_->inside();
  const executor::figures own = inside.devices().measured();
  to.launches += inside.steps().launches();
  to.launches_planned += inside.steps().launches_planned();
  to.own.bytes_sent += own.bytes_sent;
  to.own.busy_seconds += own.busy_seconds;
  to.own.build_seconds += own.build_seconds;
  const std::vector<kernel_totals> kernels = inside.devices().kernels_by_device();
  for (std::size_t place = 0; place < kernels.size(); ++place)
    dcl::add_to(to.by_device[place], kernels[place]);
  for (const executor::form_used& used : inside.devices().forms_used()) to.forms.push_back(used);
  to.background = {blocks_, line_->turns().slices().done().slices, own.busy_seconds,
                   line_->turns().seconds_waited()};
}

} // namespace dcl
