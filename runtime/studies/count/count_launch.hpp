// The trial that runs a sample of a launch's groups in the kernel's counting form.
#pragma once

#include <functional>

#include "runtime/execution/kernels/device_kernel.hpp"
#include "runtime/models/energy/kernel_counts.hpp"

namespace dcl::count {

struct launch_to_count {
  /// Its `variants` have a counting form.
  const kernel_description& described;
  /// For the driver.
  std::string options;
  geometry sizes;
  double buffer_bytes = 0;
  std::function<void(kernels::device_kernel&)> pass_arguments;
  /// Puts the buffers back as they were. It is called after each run.
  std::function<void()> restore;
};

/// The device's totals have the runs as "dcl_count". Throws input_error if the driver refuses.
energy::kernel_counts count_launch(device::device_context& on, const launch_to_count& launch);

} // namespace dcl::count
