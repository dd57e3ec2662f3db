// OpenCL's kernel objects, which hold their arguments until a launch.
#pragma once

#include <atomic>

#include "icd/memory.hpp"
#include "icd/program.hpp"

namespace dcl::icd {

struct kernel final : object_with<cl_kernel, CL_INVALID_KERNEL> {
  struct argument {
    bool is_set = false;
    /// As `to_ranks::launch` packs it.
    std::string value;
    /// A kernel does not keep its buffers alive. The range is empty for a null pointer.
    std::weak_ptr<memory> buffer{};
    to_ranks::memory_range range{};
  };

  [[nodiscard]] const to_compiler::kernel_outline& outline() const { return built->kernels[index]; }
  [[nodiscard]] const to_ranks::kernel_limits& limits() const { return built->limits[index]; }
  /// With its `__local` arguments as they are. The caller holds the mutex.
  [[nodiscard]] cl_ulong local_bytes() const;

  std::shared_ptr<program> owner;
  std::shared_ptr<executable> built;
  std::size_t index = 0;
  std::atomic<bool> has_warned = false;

  std::mutex mutex;
  std::vector<argument> arguments;
};

} // namespace dcl::icd
