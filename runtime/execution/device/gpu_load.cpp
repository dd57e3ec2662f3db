#include "runtime/execution/device/gpu_load.hpp"

namespace dcl::device {

double gpu_load::slowdown(device_context& idle) {
  if (trace::clock_now() < next_probe_) return slowdown_;
  if (!nothing_) {
    nothing_ = idle.load(
        backend::source_kernel{{"a probe", "kernel void probe(void) {}", "", {}}, "probe"});
  }
  const auto has_to_wait = [&] {
    const trace::instant began = trace::clock_now();
    idle.stream().launch(*nothing_, {}, nullptr);
    idle.stream().synchronize();
    return trace::seconds_since(began) > 400e-6;
  };
  // The first may only have to wake the device.
  int waits = 0;
  while (waits < 3 && has_to_wait()) ++waits;
  constexpr trace::instant millisecond = 1'000'000;
  next_probe_ = trace::clock_now() + (waits == 3 ? 400 : 40) * millisecond;
  return slowdown_ = waits == 3 ? 2 : 1;
}

} // namespace dcl::device
