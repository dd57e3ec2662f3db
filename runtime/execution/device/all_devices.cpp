#include "runtime/execution/device/all_devices.hpp"

#include <fmt/format.h>

#include "runtime/platform/cuda_driver/cuda.hpp"

namespace dcl::device {

backend::device_info with_best_backend(backend::device_info found, const backend_wishes& wishes) {
  const bool is_required = wishes.wanted == backend::backend_choice::cuda;
  if (wishes.wanted == backend::backend_choice::opencl ||
      (!found.can.has_cuda_warps && !is_required))
    return found;
  try {
    if (!found.can.has_cuda_warps) throw run_error(found.name + " is no NVIDIA GPU");
    for (const source_description& source : wishes.sources) {
      if (const std::string obstacle = cuda_driver::obstacle_in(source); !obstacle.empty())
        throw run_error(obstacle);
    }
    return cuda_driver::through_cuda(found);
  } catch (const user_error& refusal) {
    found.fallback_reason = first_line_of(refusal);
  }
  if (!is_required) return found;
  throw run_error(
      fmt::format("the CUDA back end cannot be used, since {}\nLeave the choice to dcl, "
                  "with --backend auto.",
                  found.fallback_reason));
}

void return_to_host_program() { cuda_driver::restore_callers_context(); }

} // namespace dcl::device
