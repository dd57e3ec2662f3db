// The limits and maps against which a guarded kernel tests its accesses, for one worker's part.
#pragma once

#include "core/guarded_kernels.hpp"
#include "runtime/execution/device/device_context.hpp"

namespace dcl::kernels {

struct guard_tables {
  /// `element_bytes` has an entry for each of `pointers`.
  guard_tables(const device::device_context& on, const kernel_description& described,
               const std::vector<planner::guarded_pointer>& pointers,
               const std::vector<std::size_t>& element_bytes);

  /// For the kernel's build.
  std::string options;
  std::vector<guard_limits> limits;
  /// Null if all the limits are spans.
  backend::memory_ptr maps;
};

} // namespace dcl::kernels
