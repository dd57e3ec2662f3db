// A probe of how much other processes are taking of a GPU, for the dispatcher.
#pragma once

#include "runtime/execution/device/device_context.hpp"

namespace dcl::device {

/// A GPU gives processes turns of a millisecond or more, so an empty kernel has to wait while
/// another has work.
class gpu_load {
public:
  /// How many times as long work would take now. The device must have none of this process's.
  double slowdown(device_context& idle);

private:
  backend::kernel_ptr nothing_;
  trace::instant next_probe_ = 0;
  double slowdown_ = 1;
};

} // namespace dcl::device
