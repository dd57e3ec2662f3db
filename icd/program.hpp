// OpenCL's program objects, and what building one gives.
#pragma once

#include <future>
#include <mutex>

#include "icd/event.hpp"
#include "icd/program_binary.hpp"
#include "icd/protocol/to_ranks.hpp"

namespace dcl::icd {

/// A program that every device has built. Any thread may use it.
class executable {
public:
  /// A kernel as the ranks know it.
  struct prepared_kernel {
    to_ranks::kernel_id id{};
    /// The parameters through which it may write.
    std::vector<std::size_t> written;
  };

  executable(to_compiler::resolved_text resolved, std::vector<to_compiler::kernel_outline> kernels,
             std::vector<to_ranks::kernel_limits> limits)
      : kernels(std::move(kernels)), limits(std::move(limits)), resolved_(std::move(resolved)) {}

  [[nodiscard]] bool can_run(std::size_t kernel) const {
    return !kernels[kernel].takes_images && limits[kernel].widest_group > 0;
  }
  /// Has the kernel analysed while the host program goes on, for the usual kind of launch.
  void prepare_ahead(std::size_t kernel);
  /// It waits for the kernel's analysis, and starts that if need be.
  const prepared_kernel& prepared(std::size_t kernel, to_compiler::launch_kind launches);

  const std::vector<to_compiler::kernel_outline> kernels;
  const std::vector<to_ranks::kernel_limits> limits;

private:
  to_compiler::resolved_text resolved_;
  std::mutex mutex_;
  std::map<std::size_t, std::future<std::optional<to_compiler::prepared>>> under_way_;
  std::map<std::pair<std::size_t, to_compiler::launch_kind>, prepared_kernel> prepared_;
};

struct program final : object_with<cl_program, CL_INVALID_PROGRAM> {
  std::shared_ptr<context> owner;
  /// Empty if it was made from a binary, or by linking.
  std::optional<std::string> source;

  /// Guards what follows.
  std::mutex mutex;
  std::optional<program_binary> binary;
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  /// Each of its kernels has a pointer too.
  std::shared_ptr<executable> built;
};

} // namespace dcl::icd
