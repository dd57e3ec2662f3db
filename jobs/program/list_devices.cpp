// The program behind `dcl devices`. It is apart from dcl because drivers load an LLVM of their own.
#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/execution/device/all_devices.hpp"
#include "runtime/platform/node/cgroup.hpp"

int main() {
  using namespace dcl;
  std::vector<backend::device_info> found = device::find_devices();
  if (found.empty()) {
    fmt::print(stderr, "dcl: error: there is no OpenCL device here\n{}\n",
               device::how_to_get_a_device);
    return exit_code::run_failed;
  }
  for (backend::device_info& info : found) {
    info = device::with_best_backend(std::move(info));
    info.limit_host_memory(node::memory_of_cgroup().bytes);
    fmt::print("{}  {}\n     {}, {}, {} ({} in one buffer)\n     {}\n", info.is_gpu ? "GPU" : "CPU",
               info.name, info.backend == "cuda" ? "through CUDA" : info.platform,
               counted(info.compute_units, "compute unit"),
               byte_size(static_cast<double>(info.memory_bytes)),
               byte_size(static_cast<double>(info.largest_allocation)), info.identity);
    if (!info.fallback_reason.empty())
      fmt::print("     through OpenCL, since {}\n", info.fallback_reason);
  }
  return exit_code::done;
}
