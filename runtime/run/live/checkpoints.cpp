#include "runtime/run/live/checkpoints.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/files/checkpoint/job_ending.hpp"

namespace dcl::live {
namespace {

/// A checkpoint's error has nothing to do with the statement that happens to be under way.
template <typename Work>
void reporting_nowhere(Work work) try {
  work();
} catch (user_error& error) {
  if (!error.where) error.where = spec_location{};
  throw;
}

std::vector<checkpoint::saved_buffer> buffers_of(const setup::declarations& declared) {
  std::vector<checkpoint::saved_buffer> buffers;
  buffers.reserve(declared.buffers.size());
  for (const pipeline::buffer_facts& buffer : declared.buffers)
    buffers.push_back({buffer.name, buffer.element, buffer.extents});
  return buffers;
}

} // namespace

checkpoints::checkpoints(session::device_session& on)
    : ranks_(on.ranks),
      declared_(on.plan.declared),
      settings_(declared_.settings.checkpoints),
      executor_(on.devices),
      steps_(on.plan.steps),
      observer_(on.plan.user),
      plan_(on.plan),
      buffers_(buffers_of(declared_)),
      bytes_(checkpoint::bytes_of(buffers_)),
      folder_(ranks_, settings_.folder),
      agreement_(ranks_),
      snapshot_([this](std::size_t bytes) { return executor_.host_memory(bytes); },
                settings_.most_bytes.value_or(settings_.most_bytes_of_node / ranks_.size_of_node()),
                buffers_) {
  const auto warn = [&](const std::string& text) { observer_.warn(text); };
  checkpoint::job_identity identity = checkpoint::identify(
      ranks_, declared_.described, declared_.files, declared_.parameter_values);
  checkpoint::resumption found = find_resumption(ranks_, folder_, declared_.described, identity,
                                                 output_path(), settings_.accepts_loss, warn);
  if (found.has_finished) throw setup::run_ended{setup::run_figures::outcome::finished_before};
  is_ending_ = found.is_ending;
  has_resumed_ = found.checkpoint != 0 || is_ending_;
  lost_segments_ = std::move(found.lost_segments);

  std::set<std::string> models = executor_.workers().models();
  if (found.checkpoint != 0 && models != found.record.device_models) {
    warn(
        fmt::format("dcl: warning: the checkpoint was computed on {}, and the job goes on with {}, "
                    "which may round differently\n",
                    fmt::join(found.record.device_models, " and "), fmt::join(models, " and ")));
  }
  found.record.device_models = std::move(models);
  found.record.identity = std::move(identity);
  writer_.emplace(ranks_, folder_, snapshot_, found.checkpoint, std::move(found.record));
}

checkpoints::~checkpoints() { ranks_.on_poll = nullptr; }

double checkpoints::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - settings_.started)
      .count();
}

std::string checkpoints::output_path() const {
  return declared_.described.has_output ? declared_.settings.output : "";
}

output::segmented_output checkpoints::output_so_far() const {
  output::segmented_output segments{folder_.segments(), folder_.last_segment + 1,
                                    writer_->record().datasets};
  for (auto& [name, data] : segments.so_far) {
    const std::string& type_name = data.element.name;
    const auto of_buffer = std::ranges::find_if(
        buffers_,
        [&](const checkpoint::saved_buffer& buffer) { return buffer.element.name == type_name; });
    data.element = of_buffer != buffers_.end() ? of_buffer->element
                                               : scalar_type(scalar_named(type_name).value());
  }
  return segments;
}

void checkpoints::restore() {
  const std::filesystem::path path = folder_.checkpoint(writer_->latest());
  checkpoint::find_offsets(path, buffers_);
  const auto file = std::make_shared<const io::plain_file>(path, io::plain_file::access::read);
  for (const checkpoint::saved_buffer& buffer : buffers_) {
    const buffer_id data{static_cast<int>(restored_.size())};
    restored_.emplace_back(std::make_shared<checkpoint::restored_source>(buffer.element.bytes))
        ->read_from(file, buffer.offset);
    latest_offsets_.push_back(buffer.offset);
    steps_.assign(data, span{0, volume(buffer.extents)}, restored_.back());
  }
  plan_.state.seek(writer_->record().place);
  observer_.inform(fmt::format("dcl: resuming from {}\n", path.string()));
}

void checkpoints::start(output::output* results, background::background* behind) {
  output_ = results;
  background_ = behind;
  plan_.add_part(*this);
  if (has_resumed_) restore();
  if (ranks_.rank() == 0) {
    folder_.discard_ending();
    // A newer checkpoint that was passed over keeps its segments, until it is itself removed.
    const bool is_newest = !has_resumed_ || writer_->latest() == folder_.checkpoints.front();
    const auto& needed = writer_->record().segments;
    folder_.remove_leftovers(!is_newest       ? folder_.last_segment
                             : needed.empty() ? 0
                                              : needed.rbegin()->first);
  }
  schedule_.emplace(now(), settings_.interval, settings_.time_limit, static_cast<double>(bytes_),
                    writer_->record().seconds_to_write);
  // Reading the clock would be most of what an idle step costs, and every save point reads it
  // anyway.
  ranks_.on_poll = [this, polls = 0U]() mutable {
    if (!agreement_.is_idle() || ++polls % 8 == 0) poll(now());
  };
}

void checkpoints::between_passes() {
  pipeline::pipeline::save_point& added = steps_.add_save_point(plan_.data_by_name);
  plan_.state.describe(added.place);
  added.reached = [this](const pipeline::pipeline::save_point& reached) {
    reporting_nowhere([&] { pass(reached); });
  };
  if (background_ != nullptr) background_->add_to(added);
}

void checkpoints::poll(double time) {
  constexpr double idle_interval = 1e-3;
  if (time < next_poll_ && agreement_.is_idle()) return;
  next_poll_ = time + idle_interval;
  writer_->poll();
  const int64_t share = bytes_ / ranks_.size();
  if (schedule_->is_near(time, static_cast<double>(share))) snapshot_.prepare(share);
  // A rank that is past the limit does not run on until it hears from the first.
  if (settings_.is_asked_to_stop() || time >= settings_.time_limit)
    agreement_.make(comm::wish::stop);
  if (ranks_.rank() == 0) {
    if (!writer_->durations.empty()) schedule_->note_write(writer_->durations.back());
    agreement_.make(
        schedule_->due(time, is_saving_ || !writer_->is_idle(), snapshot_.is_preparing()));
  }
  agreement_.poll();
}

void checkpoints::pass(const pipeline::pipeline::save_point& reached) {
  const checkpoint::plan_position& place = reached.place;
  // The job has resumed from this very exit.
  if (place.is_exit && writer_->record().exits.contains(place.loops.back().number)) return;
  writer_->check();
  executor_.catch_up();
  const double time = now();
  schedule_->note_save_point(time);
  if (time >= next_poll_) {
    poll(time);
    ranks_.poll();
  }
  const comm::wish agreed = agreement_.pass_save_point();
  if (agreed == comm::wish::keep_up) ranks_.barrier();
  if (agreed >= comm::wish::save || place.is_exit) {
    pipeline::pipeline::save_point whole = reached;
    if (reached.complete) reached.complete(whole);
    save(whole, agreed == comm::wish::stop);
  }
  if (agreed != comm::wish::stop) return;
  writer_->wait();
  throw setup::run_ended{setup::run_figures::outcome::stopped};
}

void checkpoints::save(const pipeline::pipeline::save_point& reached, bool is_last) {
  is_saving_ = true;
  writer_->wait();
  executor_.finish();
  ranks_.barrier();
  const double start = now();
  const std::vector<checkpoint::saved_buffer>& laid_out = writer_->begin(buffers_, is_last);
  if (!restored_.empty()) {
    const auto file = std::make_shared<const io::plain_file>(folder_.checkpoint(writer_->latest()),
                                                             io::plain_file::access::read);
    for (std::size_t data = 0; data < restored_.size(); ++data)
      restored_[data]->read_from(file, latest_offsets_[data]);
  }
  const std::optional<int64_t> sealed = output_ != nullptr ? output_->seal() : std::nullopt;
  for (std::size_t name = 0; name < reached.buffers.size(); ++name) {
    if (!restored_.empty())
      latest_offsets_[index_of(reached.buffers[name].data)] = laid_out[name].offset;
    reached.buffers[name].held_by->copy_out(
        reached.buffers[name],
        [&](const regions::region& portion) { return snapshot_.room_for(name, portion); });
  }
  writer_->write(reached.place,
                 output_ != nullptr ? output_->datasets() : output::stored_datasets(), sealed);
  is_saving_ = false;
  pauses_.push_back(now() - start);
  schedule_->note_save(now());
}

setup::run_figures::outcome checkpoints::finish(output::output* results) {
  if (is_ending_) {
    observer_.inform(fmt::format("dcl: resuming from {}\n", folder_.ending().string()));
    if (ranks_.rank() == 0) folder_.remove_leftovers(folder_.last_segment);
  }
  agreement_.close();
  reporting_nowhere([&] { writer_->wait(); });
  ranks_.on_poll = nullptr;
  checkpoint::job_ending ending(ranks_, folder_, writer_->record(), is_ending_);
  const auto must_stop = [this](double seconds_needed) {
    return settings_.is_asked_to_stop() ||
           now() + seconds_needed + checkpoint::checkpoint_schedule::seconds_to_exit >=
               settings_.time_limit;
  };
  if (results != nullptr)
    reporting_nowhere(
        [&] { has_stopped_in_copy_ = !ending.publish(*results, lost_segments_, must_stop); });
  if (has_stopped_in_copy_) return setup::run_figures::outcome::stopped;
  if (!ending.loss().empty()) {
    observer_.warn(
        fmt::format("dcl: warning: the output {} lacks {}\n", output_path(), ending.loss()));
  }
  ending.mark_finished(output_path());
  return setup::run_figures::outcome::finished;
}

void checkpoints::add_figures(setup::run_figures& to) const {
  to.has_resumed = has_resumed_;
  to.last_checkpoint =
      is_ending_ || has_stopped_in_copy_ ? folder_.ending() : folder_.checkpoint(writer_->latest());
  for (std::size_t i = 0; i < pauses_.size(); ++i)
    to.checkpoints.push_back(
        {bytes_, pauses_[i], ranks_.rank() == 0 ? writer_->durations.at(i) : 0});
}

} // namespace dcl::live
