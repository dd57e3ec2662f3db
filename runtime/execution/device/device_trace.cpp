#include "runtime/execution/device/device_trace.hpp"

#include <algorithm>

namespace dcl::device {

trace::trace_event device_trace::slice_of(trace::track on, double amount,
                                          const kernel_label& label) const {
  return {.begin = trace::clock_now(),
          .amount = static_cast<std::int64_t>(amount),
          .groups = static_cast<std::int64_t>(label.groups),
          .peer = label.cell,
          .on = label.unit >= 0 ? trace::track::unit : on,
          .place = static_cast<std::uint8_t>(label.unit >= 0 ? label.unit : local_id_)};
}

void device_trace::keep(queued next) {
  next.slice.end = trace::clock_now();
  queued_.push_back(std::move(next));
  collect();
}

void device_trace::collect() {
  for (; !queued_.empty(); queued_.pop_front()) {
    auto& [event, name, slice] = queued_.front();
    if (!event->is_complete()) return;
    // The device's clock cannot be read, but it stamped the command during the call.
    const auto [stamped, started, ended] = event->times();
    host_ahead_ = std::clamp(host_ahead_, slice.begin - stamped, slice.end - stamped);
    slice.begin = host_ahead_ + started;
    slice.end = host_ahead_ + ended;
    into_->add(name, slice);
  }
}

} // namespace dcl::device
