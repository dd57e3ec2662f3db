#include "runtime/platform/cuda_driver/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/errors.hpp"
#include "runtime/platform/backend/launch_log.hpp"
#include "runtime/platform/cuda_driver/counters.hpp"

namespace dcl::cuda_driver {
namespace {

/// Whether a kernel has crashed, after which every call fails with this code.
bool is_crash(status failed) {
  return failed == 700 || failed == 702 || failed == 710 || (failed >= 714 && failed <= 719);
}

std::string text_of(const driver_api& api, status failed) {
  const char* text = nullptr;
  api.error_text(failed, &text);
  return fmt::format("{} (error {})", text != nullptr ? text : "the driver refused", failed);
}

driver_api started_driver() {
  constexpr int oldest_version = 12'000;
  int version = 0;
  driver_call<int*>("cuDriverGetVersion")(&version);
  if (version < oldest_version) {
    throw run_error(fmt::format("the driver has CUDA {}.{}, and dcl needs 12.0", version / 1000,
                                version % 1000 / 10));
  }
  driver_api api;
  if (const status failed = api.start(0); failed != 0)
    throw run_error("CUDA does not start: " + text_of(api, failed));
  return api;
}

} // namespace

void* find_in_driver(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw run_error("libcuda.so.1 cannot be loaded");
  void* found = dlsym(library, name);
  if (found == nullptr) throw run_error(fmt::format("libcuda.so.1 has no {}", name));
  return found;
}

const driver_api& driver() {
  static const driver_api api = started_driver();
  return api;
}

std::string words_for(status failed) { return text_of(driver(), failed); }

void throw_error(status failed, const char* doing) {
  trace::last_words where;
  trace::own_whereabouts->name_rank(where);
  if (failed == code::out_of_memory) {
    throw run_error(
        fmt::format("CUDA failed while {}: the device is out of memory\nThat was {}. Use more "
                    "GPUs, or end other processes that use this one.",
                    doing, fmt::to_string(where)));
  }
  const char* advice = "";
  if (is_crash(failed)) {
    abandon_own_counters();
    doing = "running a kernel";
    backend::launch_log::name_running_launches(where);
    if (fmt::to_string(where).find("one of launches") != std::string::npos)
      advice = " With CUDA_LAUNCH_BLOCKING=1, dcl can tell which.";
  }
  throw run_error(fmt::format("CUDA failed while {}: {}\nThat was {}.{}", doing, words_for(failed),
                              fmt::to_string(where), advice));
}

} // namespace dcl::cuda_driver
