#include <dlfcn.h>
#include <fmt/format.h>

#include "runtime/platform/sensors/find_sensor.hpp"

namespace dcl::sensors {
namespace {

/// Each function returns 0 for success.
class library {
public:
  template <typename... Arguments>
  int try_call(const char* name, Arguments... arguments) const {
    return find<int(Arguments...)>(name)(arguments...);
  }
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int code = try_call(name, arguments...); code != 0)
      throw sensor_fault(fmt::format("NVML answers {} with '{}'", name,
                                     find<const char*(int)>("nvmlErrorString")(code)));
  }

private:
  template <typename Function>
  Function* find(const char* name) const {
    if (handle_ == nullptr) throw sensor_fault("NVML's library cannot be loaded");
    void* found = dlsym(handle_, name);
    if (found == nullptr) throw sensor_fault(fmt::format("NVML has no {}", name));
    return reinterpret_cast<Function*>(found);
  }

  void* handle_ = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
};

} // namespace

sensor nvml_sensor(const std::string& pci_address) {
  const library nvml;
  nvml.call("nvmlInit_v2");
  void* device = nullptr;
  nvml.call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device);
  // The counter moves ten times a second. It never wraps, and a read takes milliseconds.
  sensor::facts about{.name = "NVML", .shortest_seconds = 2, .period_seconds = 5};
  if (unsigned milliwatts = 0;
      nvml.try_call("nvmlDeviceGetEnforcedPowerLimit", device, &milliwatts) == 0)
    about.cap_watts = 1e-3 * milliwatts;
  const auto joules = [nvml, device] {
    unsigned long long millijoules = 0;
    nvml.call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules);
    return 1e-3 * static_cast<double>(millijoules);
  };
  return {about, {{joules}}};
}

} // namespace dcl::sensors
