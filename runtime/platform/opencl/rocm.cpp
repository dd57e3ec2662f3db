#include "runtime/platform/opencl/rocm.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace dcl::opencl {
namespace {

/// The parts of hsa.h and hsa_ext_amd.h that are used. A status of 0 is success.
struct hsa_agent {
  std::uint64_t handle;
};
using hsa_iterate_agents = int(int (*visit)(hsa_agent, void*), void* data);
using hsa_agent_get_info = int(hsa_agent, int attribute, void* value);
constexpr int hsa_device_type = 17;
constexpr int hsa_location = 0xA006;
constexpr int hsa_domain = 0xA00F;
constexpr std::uint32_t hsa_gpu = 1;

/// HSA has applied ROCR_VISIBLE_DEVICES. The driver goes on to apply GPU_DEVICE_ORDINAL, up to its
/// first entry that names no GPU.
std::vector<hsa_agent> shown_by_driver(const std::vector<hsa_agent>& gpus) {
  const char* ordinals = std::getenv("GPU_DEVICE_ORDINAL");
  if (ordinals == nullptr || *ordinals == '\0') return gpus;
  std::vector<hsa_agent> shown;
  std::istringstream list(ordinals);
  for (std::size_t index = 0; list >> index && index < gpus.size(); list.ignore()) {
    if (std::ranges::count(shown, gpus[index].handle, &hsa_agent::handle) == 0)
      shown.push_back(gpus[index]);
  }
  return shown;
}

} // namespace

std::optional<std::uint32_t> pci_domain_of_amd_gpu(std::size_t position, std::uint32_t location) {
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD), dlclose);
  if (!library) return std::nullopt;
  auto* iterate = reinterpret_cast<hsa_iterate_agents*>(dlsym(library.get(), "hsa_iterate_agents"));
  auto* ask = reinterpret_cast<hsa_agent_get_info*>(dlsym(library.get(), "hsa_agent_get_info"));
  if (iterate == nullptr || ask == nullptr) return std::nullopt;
  const auto fact = [&](hsa_agent agent, int attribute) {
    std::uint32_t value = 0;
    return ask(agent, attribute, &value) == 0 ? std::optional(value) : std::nullopt;
  };

  std::vector<hsa_agent> agents;
  iterate(
      [](hsa_agent agent, void* all) {
        static_cast<std::vector<hsa_agent>*>(all)->push_back(agent);
        return 0;
      },
      &agents);
  std::erase_if(agents, [&](hsa_agent agent) { return fact(agent, hsa_device_type) != hsa_gpu; });
  agents = shown_by_driver(agents);
  // The driver leaves out a GPU that it cannot use, and positions then differ.
  if (position >= agents.size() || fact(agents[position], hsa_location) != location)
    return std::nullopt;
  return fact(agents[position], hsa_domain);
}

source_description for_amd_groups(source_description source, std::int64_t items) {
  // The size that another kernel of the source requires would contradict this one.
  source.text = fmt::format(
      "#define kernel __kernel\n"
      "#define __kernel __attribute__((amdgpu_flat_work_group_size(1, {}))) __kernel\n"
      "#define reqd_work_group_size(x, y, z)\n#line 1\n{}",
      items, source.text);
  return source;
}

} // namespace dcl::opencl
