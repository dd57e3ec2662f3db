#include "runtime/execution/device/device_context.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"

namespace dcl::device {

double launch_piece::seconds() const {
  double all = 0;
  for (const backend::event_ptr& command : events) all += seconds_of(*command);
  return all;
}

device_context::device_context(backend::device_info described, device_trace traced)
    : info_(std::move(described)),
      driver_(info_.open(info_)),
      trace(std::move(traced)),
      timer_(driver_->can_run_inline()) {
  make_streams(1);
  if (can().has_graphs) batch_.emplace(*driver_);
  for (int unit = 0; unit < driver_->separate_units(); ++unit)
    unit_streams_.push_back(driver_->make_stream({.is_timed = true, .unit = unit}));
  if (driver_->can_run_inline())
    inline_stream_ = driver_->make_stream({.is_timed = true, .is_inline = true});
}

device_context::device_context(const device_context& other, device_trace traced)
    : info_(other.info_), driver_(other.driver_), trace(std::move(traced)), memory(other.memory) {
  make_streams(0);
}

void device_context::make_streams(int urgency) {
  streams_ = {driver_->make_stream({.is_timed = true, .urgency = urgency}),
              driver_->make_stream({.is_timed = trace.is_wanted(), .urgency = 2 * urgency})};
}

template <typename Work>
void device_context::building(Work work) {
  finish();
  const trace::instant began = trace::clock_now();
  work();
  build_seconds_ += trace::seconds_since(began);
}

void device_context::build(const source_description& source) {
  building([&] { driver_->build(source); });
}

backend::kernel_ptr device_context::load(const backend::kernel_image& image) {
  backend::kernel_ptr loaded;
  building([&] { loaded = driver_->load(image); });
  return loaded;
}

void device_context::require_local_memory(const std::string& kernel, std::size_t bytes) const {
  if (bytes <= static_cast<std::size_t>(info_.local_memory_bytes)) return;
  throw input_error(fmt::format("'{}' needs {} of local memory, and the device {} has {}", kernel,
                                byte_size(static_cast<double>(bytes)), info_.name,
                                byte_size(static_cast<double>(info_.local_memory_bytes))));
}

void device_context::launch(backend::kernel& launched, const backend::grid& over,
                            const std::string& shown_name, launch_work shown) {
  if (shown.items == 0) {
    const auto volume_of = [](const triple& sizes) {
      return static_cast<double>(sizes[0] * sizes[1] * sizes[2]);
    };
    shown.items = volume_of(over.items);
    shown.groups = shown.items / (over.group ? volume_of(*over.group) : 1);
  }
  const kernel_label traced{shown.groups, piece != nullptr ? piece->cell : -1,
                            piece != nullptr ? piece->unit : -1};
  if (traced.unit >= 0) shown.share_of_device = 1.0 / static_cast<double>(unit_streams_.size());
  launch_timer::kind& kind = timer_.kind_of(launched, shown_name, shown.items);
  const trace::launch_label logged_as{label.number, shown_name.empty() ? 0 : label.line};
  if (batch_ && piece == nullptr && timer_.is_short(kind, shown) && !trace.is_on()) {
    batch_->add(launched, over);
    timer_.count_held(kind, shown);
    log_.add(kind.kernel->first, logged_as);
    // Signals and checkpoints wait for what is queued, so a graph is kept short.
    constexpr double longest_graph_seconds = 5e-3;
    if (batch_->is_due() || timer_.held_seconds() > longest_graph_seconds) queue_batch();
    return;
  }
  const bool runs_inline = kind.runs_inline && piece == nullptr;
  if (runs_inline) {
    stream().synchronize();
    log_.note_all_ended();
  }
  backend::stream& on = runs_inline        ? *inline_stream_
                        : traced.unit >= 0 ? *unit_streams_[traced.unit]
                                           : stream();
  backend::event_ptr* timed = timer_.count(kind, shown, piece != nullptr);
  backend::event_ptr& logged = log_.add(kind.kernel->first, logged_as);
  const bool runs_here = runs_inline || can().runs_in_calling_thread;
  // An event for each launch costs nothing beside waking a CPU's threads, but would slow a GPU.
  const bool logs_event = !runs_here && can().uses_host_cores;
  trace.queue(
      trace::track::device, kind.kernel->first, shown.items,
      timed == nullptr && logs_event ? &logged : timed,
      [&](backend::event_ptr* ended) { on.launch(launched, over, ended); }, traced);
  if (runs_here) log_.note_all_ended();
  if (!runs_here && timed != nullptr && (logs_event || batch_)) logged = *timed;
  if (piece != nullptr) piece->events.push_back(*timed);
  if (runs_inline) return on.synchronize();
  if (timed != nullptr) on.flush();
}

void device_context::queue_batch() {
  backend::stream& on = *streams_[static_cast<std::size_t>(stream_id::compute)];
  const backend::graph* graph = batch_->as_graph();
  backend::event_ptr* timed = timer_.release_held(graph != nullptr);
  if (graph != nullptr) {
    on.replay(*graph, timed);
  } else {
    for (const backend::held_launch& next : batch_->launches())
      on.launch(next, &next == &batch_->launches().back() ? timed : nullptr);
  }
  if (timed != nullptr) log_.last_event() = *timed;
  batch_->clear();
}

void device_context::launch_beside(backend::kernel& launched, const backend::grid& over,
                                   std::size_t bytes) {
  trace.queue(
      trace::track::copies, into_device, static_cast<double>(bytes), nullptr,
      [&](backend::event_ptr* ended) { stream(stream_id::copy).launch(launched, over, ended); });
}

void device_context::clear(backend::memory& memory, std::size_t offset, std::size_t bytes) {
  constexpr std::array<std::byte, 4> zeros{};
  const bool is_in_words = (offset | bytes) % zeros.size() == 0;
  if (bytes > 0)
    stream().fill(memory, offset, bytes, {zeros.data(), is_in_words ? zeros.size() : 1});
}

void device_context::upload(stream_id on, backend::memory& to, std::size_t offset,
                            std::span<const std::byte> from) {
  trace.queue(trace::track::copies, into_device, static_cast<double>(from.size()), nullptr,
              [&](backend::event_ptr* ended) { stream(on).upload(to, offset, from, ended); });
}

void device_context::download(stream_id on, std::span<std::byte> to, const backend::memory& from,
                              std::size_t offset) {
  trace.queue(trace::track::copies, out_of_device, static_cast<double>(to.size()), nullptr,
              [&](backend::event_ptr* ended) { stream(on).download(to, from, offset, ended); });
}

void device_context::write(backend::memory& to, std::size_t offset,
                           std::span<const std::byte> from) {
  if (!from.empty()) stream().upload(to, offset, from, nullptr);
  synchronize(stream_id::compute);
}

void device_context::read(std::span<std::byte> to, const backend::memory& from,
                          std::size_t offset) {
  if (!to.empty()) stream().download(to, from, offset, nullptr);
  synchronize(stream_id::compute);
}

backend::event_ptr device_context::start_all() {
  backend::event_ptr end = stream().record();
  stream().flush();
  return end;
}

void device_context::synchronize(const backend::event& awaited) {
  if (timer_.peers != nullptr) timer_.peers->attend(awaited);
  awaited.synchronize();
}

void device_context::synchronize(stream_id which) {
  backend::stream& awaited = stream(which);
  if (timer_.peers != nullptr && timer_.peers->has_any()) timer_.peers->attend(*awaited.record());
  awaited.synchronize();
}

void device_context::finish(stream_id which) {
  synchronize(which);
  if (which == stream_id::compute) {
    log_.note_all_ended();
    timer_.collect_all();
  }
  trace.collect();
}

} // namespace dcl::device
