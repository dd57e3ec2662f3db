#include "runtime/run/background/background.hpp"

#include <algorithm>
#include <utility>

namespace dcl::background {

background::background(session::device_session& foreground, const policies::policy_set& policies,
                       output::output* results)
    : foreground_(foreground),
      plan_(foreground.plan),
      policies_(policies),
      results_(results),
      last_block_(plan_.data_by_name.size()),
      version_lent_(plan_.data_by_name.size(), -1) {}

bool background::run_block(const background_block& block, const session::block_body& body,
                           spec_location& /*where*/) {
  // A checkpoint lies inside a block only if that was run in order.
  if (plan_.state.is_seeking()) return false;
  if (!line_) line_ = std::make_unique<background_line>(foreground_, results_);
  ++blocks_;
  background_line::block added{
      {.shares = policies_.shares_for_background(), .grids = plan_.steps.state().grids},
      body,
      block.share,
      block.prints};
  const auto lend = [&](buffer name) {
    last_block_[index_of(name)] = blocks_;
    if (plan_.is_lent[index_of(name)] != 0) return;
    const buffer_id data = plan_.data_by_name[index_of(name)];
    added.given.names.emplace_back(name, data);
    const int64_t version = plan_.steps.state()[data].version;
    if (std::exchange(version_lent_[index_of(data)], version) != version)
      added.given.contents.push_back(plan_.steps.contents_of(data));
  };
  std::ranges::for_each(block.reads, lend);
  std::ranges::for_each(block.changes, lend);
  for (const buffer name : block.changes) plan_.is_lent[index_of(name)] = 1;

  std::erase_if(variables_, [](const auto& lent) { return lent.second.cell.use_count() == 1; });
  for (const std::shared_ptr<void>& cell : block.variables)
    variables_[cell.get()] = {cell, blocks_};
  for (const std::string& name : block.datasets)
    datasets_[name.empty() ? "" : output::normal_name(name)] = blocks_;
  plan_.steps.add_action(
      [this, added = std::move(added)]() mutable { line_->add(std::move(added)); });
  return true;
}

void background::wait_for_block(int64_t block) {
  if (!line_) return;
  plan_.steps.drain();
  line_->retire(block);
}

void background::wind_down() {
  if (!line_) return;
  plan_.steps.cancel_save_points();
  line_->turns().check();
  plan_.steps.drain();
  // A rank whose blocks end sooner reports the error, while the one that prints is still at work.
  constexpr trace::instant patience = 5'000'000'000;
  for (std::optional<trace::instant> reported;
       !reported || trace::clock_now() < *reported + patience;) {
    try {
      return line_->wait_for_ends();
    } catch (const comm::peer_failure&) {
      reported = reported.value_or(trace::clock_now());
    }
  }
}

void background::bring_back(buffer name) {
  wait_for_block(last_block_[index_of(name)]);
  const pipeline::pipeline::save_point::buffer contents = line_->take_back(name);
  plan_.steps.adopt(contents);
  plan_.data_by_name[index_of(name)] = contents.data;
  plan_.is_lent[index_of(name)] = 0;
  version_lent_[index_of(contents.data)] = -1;
}

void background::wait_for(const void* cell) {
  const auto lent = variables_.find(cell);
  if (lent == variables_.end()) return;
  wait_for_block(lent->second.last_block);
  variables_.erase(lent);
}

void background::store(const session::store_request& request) {
  if (!line_ || results_ == nullptr) return;
  int64_t last = 0;
  for (const std::string& key : {std::string(), output::normal_name(request.dataset)}) {
    if (const auto found = datasets_.find(key); found != datasets_.end())
      last = std::max(last, found->second);
  }
  wait_for_block(last);
}

/// Getting anything back runs all the steps and save points that wait. So when a save point is
/// reached, what was lent at it is still lent, and no later block has begun.
void background::add_to(pipeline::pipeline::save_point& added) {
  if (!line_) return;
  std::vector<std::tuple<std::size_t, kept::address, std::shared_ptr<void>>> lent;
  if (!variables_.empty()) {
    const std::vector<kept::address> all = plan_.state.variables();
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto found = variables_.find(std::visit([](const void* cell) { return cell; }, all[i]));
      if (found != variables_.end()) lent.emplace_back(i, all[i], found->second.cell);
    }
  }
  added.complete = [this, blocks = blocks_, is_lent = plan_.is_lent,
                    lent = std::move(lent)](pipeline::pipeline::save_point& whole) {
    line_->retire(blocks);
    for (const auto& [index, address, cell] : lent)
      session::describe_variable(address, whole.place.variables[index]);
    for (std::uint32_t name = 0; name < is_lent.size(); ++name) {
      if (is_lent[name] != 0) whole.buffers[name] = line_->inside().contents_of(buffer{name});
    }
  };
}

void background::after_step() {
  if (line_) line_->between_steps();
}
void background::go_away() {
  if (line_) line_->turns().go_away();
}
void background::come_back() {
  if (line_) line_->turns().come_back();
}

void background::add_progress(trace::progress_sample& to) {
  if (!line_) return;
  const slice_feeder::figures done = line_->turns().slices().done();
  to.kernel_seconds += done.seconds;
  to.streaming_seconds += done.streaming_seconds;
}

void background::add_activity() {
  if (!line_) return;
  foreground_.ranks.recorded.add_background(line_->inside().ranks().recorded);
}

void background::add_figures(setup::run_figures& to) {
  if (!line_) return;
  block_runner& inside = line_->inside();
  const executor::executor::figures own = inside.devices().measured();
  to.launches += inside.steps().launches();
  to.launches_planned += inside.steps().launches_planned();
  to.own.bytes_sent += own.bytes_sent;
  to.own.busy_seconds += own.busy_seconds;
  to.own.build_seconds += own.build_seconds;
  const std::vector<trace::kernel_totals> kernels = inside.devices().kernels_by_device();
  for (std::size_t id = 0; id < kernels.size(); ++id) trace::add_to(to.by_device[id], kernels[id]);
  for (const executor::executor::form_used& used : inside.devices().forms_used())
    to.forms.push_back(used);
  to.background = {blocks_, line_->turns().slices().done().slices, own.busy_seconds,
                   line_->turns().seconds_waited()};
}

} // namespace dcl::background
