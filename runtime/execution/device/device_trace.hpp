// The tracer that puts a device's commands on its rank's timeline, at the times at which the device
// ran them.
#pragma once

#include <deque>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/trace/recorder.hpp"

namespace dcl::device {

constexpr std::string_view out_of_device = "from device";
constexpr std::string_view into_device = "to device";

/// What a kernel's slice has beside its work-items.
struct kernel_label {
  double groups = 0;
  int cell = -1;
  int unit = -1;
};

class device_trace {
public:
  device_trace() = default;
  /// `local_id` is the device's among the rank's.
  device_trace(trace::recorder& into, int local_id) : into_(&into), local_id_(local_id) {}

  /// Whether queues must time their commands.
  [[nodiscard]] bool is_wanted() const { return into_ != nullptr && into_->wants_timeline(); }
  [[nodiscard]] bool is_on() const { return into_ != nullptr && into_->is_tracing(); }

  /// Calls `enqueue` with the event to queue a command with. That is `wanted`, unless there is a
  /// timeline to add to. `name` must outlive this object.
  template <typename Enqueue>
  void queue(trace::track on, std::string_view name, double amount, backend::event_ptr* wanted,
             Enqueue enqueue, const kernel_label& label = {}) {
    if (!is_on()) return enqueue(wanted);
    queued next{.name = name, .slice = slice_of(on, amount, label)};
    enqueue(&next.event);
    if (wanted != nullptr) *wanted = next.event;
    keep(std::move(next));
  }

  /// The same, for a copy that this thread makes.
  template <typename Copy>
  void copy_on_host(std::string_view name, double bytes, Copy copy) {
    if (!is_on()) return copy();
    trace::trace_event slice = slice_of(trace::track::copies, bytes);
    copy();
    slice.end = trace::clock_now();
    into_->add(name, slice);
  }

  /// Adds the commands that have ended.
  void collect();

private:
  struct queued {
    backend::event_ptr event{};
    std::string_view name;
    /// Until it is collected, its times are those of the call that queued it.
    trace::trace_event slice;
  };

  [[nodiscard]] trace::trace_event slice_of(trace::track on, double amount,
                                            const kernel_label& label = {}) const;
  void keep(queued next);

  trace::recorder* into_ = nullptr;
  int local_id_ = 0;
  std::deque<queued> queued_;
  /// How far the host's clock is ahead of the device's.
  trace::instant host_ahead_ = 0;
};

} // namespace dcl::device
