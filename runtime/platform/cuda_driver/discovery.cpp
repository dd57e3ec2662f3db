// Finds a GPU under CUDA, and says what it can do there.
#include <fmt/ranges.h>

#include <cstdlib>
#include <mutex>
#include <regex>

#include "core/errors.hpp"
#include "runtime/platform/cuda_driver/cuda.hpp"
#include "runtime/platform/cuda_driver/device.hpp"
#include "runtime/platform/cuda_driver/driver.hpp"
#include "runtime/platform/cuda_driver/probes.hpp"

namespace dcl::cuda_driver {
namespace {

constexpr const char* listing = "listing the GPUs";

int ordinal_of(const backend::device_info& wanted) {
  const driver_api& api = driver();
  int count = 0;
  check(api.count_devices(&count), listing);
  for (int position = 0; position < count; ++position) {
    int ordinal = 0;
    std::array<unsigned char, 16> uuid{};
    check(api.device_at(&ordinal, position), listing);
    check(api.uuid_of(&uuid, ordinal), listing);
    if (wanted.identity == fmt::format("uuid {:02x}", fmt::join(uuid, ""))) return ordinal;
  }
  throw run_error("CUDA does not list " + wanted.name);
}

/// The workers on one GPU share its compiler, whose context takes time and memory.
compiler_source compiler_of(const backend::device_info& under_opencl) {
  struct opened_once {
    std::mutex lock;
    std::weak_ptr<backend::device> device;
  };
  return [under_opencl, once = std::make_shared<opened_once>()] {
    const std::lock_guard lock(once->lock);
    std::shared_ptr<backend::device> opened = once->device.lock();
    if (!opened) once->device = opened = under_opencl.open(under_opencl);
    return opened;
  };
}

bool blocks_launches() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && std::string_view(value) == "1";
}

} // namespace

backend::device_info through_cuda(const backend::device_info& under_opencl) {
  const int ordinal = ordinal_of(under_opencl);
  const auto ask = [&](device_attribute attribute) {
    int value = 0;
    check(driver().ask_device(&value, attribute, ordinal), listing);
    return value;
  };
  if (ask(device_attribute::has_wide_counters) == 0)
    throw run_error("the streams of " + under_opencl.name + " cannot write to memory");

  backend::device_info info = under_opencl;
  info.open = [ordinal, compiler = compiler_of(under_opencl)](const backend::device_info& as) {
    return open_device(ordinal, as, compiler);
  };
  info.backend = "cuda";
  info.can.runs_ptx = info.can.reaches_pinned_memory = info.can.shares_memory = true;
  info.can.runs_in_calling_thread = blocks_launches();
  info.can.has_graphs = !info.can.runs_in_calling_thread;
  info.most_groups_along = {ask(device_attribute::most_blocks_along_x),
                            ask(device_attribute::most_blocks_along_y),
                            ask(device_attribute::most_blocks_along_z)};
  info.largest_allocation = info.memory_bytes;
  info.local_memory_bytes = ask(device_attribute::most_shared_bytes);
  info.shared_cache_bytes = ask(device_attribute::cache_bytes);
  if (ask(device_attribute::maps_addresses) != 0) {
    const page_properties properties{.location = {.ordinal = ordinal}};
    std::size_t bytes = 0;
    check(driver().page_size(&bytes, &properties, 0), listing);
    info.page_bytes = static_cast<std::int64_t>(bytes);
  }
  require_known_answer(*info.open(info));
  return info;
}

std::string obstacle_in(const source_description& source) {
  // The assembler's level decides which products it fuses.
  constexpr const char* option = "-cl-nv-opt-level";
  if (source.options.find(option) != std::string::npos)
    return fmt::format("{} is built with {}", source.name, option);
  if (source.text.find("%envreg") != std::string::npos)
    return source.name + " reads a register of OpenCL's driver";
  static const std::regex vector_format(
      R"(%[-+ #0-9.]{0,12}v(2|3|4|8|16)(hh|hl|h|l)?[diouxXfFeEgGaA])");
  if (source.text.find("printf") != std::string::npos &&
      std::regex_search(source.text, vector_format))
    return source.name + " prints a vector";
  return "";
}

} // namespace dcl::cuda_driver
