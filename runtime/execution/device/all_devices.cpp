#include "runtime/execution/device/all_devices.hpp"

#include <fmt/format.h>

#include "runtime/platform/cuda_driver/cuda.hpp"

namespace dcl::device {

std::vector<backend::device_info> find_devices(const backend_wishes& wishes) {
  std::vector<backend::device_info> found = opencl::find_devices();
  if (wishes.wanted == backend::backend_choice::opencl) return found;
  std::string obstacle = "OpenCL, which compiles dcl's kernels, lists no NVIDIA GPU";
  bool drives_any = false;
  for (backend::device_info& info : found) {
    if (!info.can.has_cuda_warps) continue;
    try {
      for (const source_description& source : wishes.sources) cuda_driver::require_portable(source);
      info = cuda_driver::through_cuda(info);
      drives_any = true;
    } catch (const run_error& refusal) {
      obstacle = info.fallback_reason = first_line_of(refusal);
    }
  }
  if (wishes.wanted == backend::backend_choice::cuda && !drives_any) {
    throw run_error(fmt::format(
        "the CUDA back end cannot be used, since {}\n`dcl devices` lists what is found.",
        obstacle));
  }
  return found;
}

} // namespace dcl::device
