// The sensors that Linux shows as files, which count in millionths.
#include "runtime/platform/sensors/find_sensor.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "runtime/platform/node/system_folder.hpp"

namespace dcl::sensors {
namespace {

namespace fs = std::filesystem;

/// None if there is no such folder.
std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

std::string word_in(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

double amount_in(const fs::path& path) {
  std::ifstream file(path);
  if (!file)
    throw sensor_fault(fmt::format("{} cannot be read: {}", path.string(), std::strerror(errno)));
  double millionths = 0;
  if (!(file >> millionths) || millionths < 0)
    throw sensor_fault(path.string() + " gives no number");
  return 1e-6 * millionths;
}

sensor::channel channel_in(const fs::path& path, double wraps_at = 0) {
  return {[path] { return amount_in(path); }, path.filename().string().starts_with("power"),
          wraps_at};
}

bool is_there(const fs::path& path) {
  std::error_code hidden;
  return fs::exists(path, hidden);
}

/// The other zones are parts of a package, or the whole board. "intel-rapl-mmio" repeats a package.
std::vector<sensor::channel> rapl_channels() {
  std::vector<sensor::channel> found;
  for (const fs::path& zone : entries_of(node::system_folder() / "class/powercap")) {
    const std::string name = word_in(zone / "name");
    // Some processors show a zone for their memory, and never count in it.
    const bool has_memory = name == "dram" && word_in(zone / "energy_uj") != "0";
    if (zone.filename().string().starts_with("intel-rapl:") &&
        (name.starts_with("package-") || has_memory))
      found.push_back(channel_in(zone / "energy_uj", amount_in(zone / "max_energy_range_uj")));
  }
  return found;
}

/// AMD's drivers: one counts each socket's energy after its cores', and the other gauges a socket.
std::vector<sensor::channel> socket_channels() {
  std::vector<sensor::channel> counters;
  std::vector<sensor::channel> gauges;
  for (const fs::path& chip : entries_of(node::system_folder() / "class/hwmon")) {
    const std::string name = word_in(chip / "name");
    if (name == "amd_hsmp_hwmon") gauges.push_back(channel_in(chip / "power1_input"));
    if (name != "amd_energy") continue;
    for (int i = 1; is_there(chip / fmt::format("energy{}_label", i)); ++i) {
      if (word_in(chip / fmt::format("energy{}_label", i)).starts_with("Esocket"))
        counters.push_back(channel_in(chip / fmt::format("energy{}_input", i)));
    }
  }
  return counters.empty() ? gauges : counters;
}

sensor hwmon_sensor(std::vector<sensor::channel> channels, std::optional<double> cap_watts = {}) {
  return {{"hwmon", 2, channels.front().is_gauge ? 0.1 : 1, cap_watts}, std::move(channels)};
}

sensor cpu_sensor() {
  const std::vector<sensor::channel> sockets = socket_channels();
  try {
    std::vector<sensor::channel> zones = rapl_channels();
    if (zones.empty()) throw sensor_fault("the system shows no RAPL or hwmon sensor");
    // The counters move every millisecond, and take minutes to wrap.
    return {{"RAPL", 0.05, 1}, std::move(zones)};
  } catch (const sensor_fault&) {
    if (sockets.empty()) throw;
    return hwmon_sensor(sockets);
  }
}

sensor gpu_sensor(const std::string& pci_address) {
  if (pci_address.empty()) throw sensor_fault("its driver does not tell its PCI address");
  for (const fs::path& chip :
       entries_of(node::system_folder() / "bus/pci/devices" / pci_address / "hwmon")) {
    for (const char* name : {"energy1_input", "power1_input", "power1_average"}) {
      if (!is_there(chip / name)) continue;
      const double cap = 1e-6 * std::strtod(word_in(chip / "power1_cap").c_str(), nullptr);
      return hwmon_sensor({channel_in(chip / name)}, cap > 0 ? std::optional(cap) : std::nullopt);
    }
  }
  try {
    return nvml_sensor(pci_address);
  } catch (const sensor_fault& fault) {
    throw sensor_fault(fmt::format("it has no hwmon sensor, and {}", fault.what()));
  }
}

} // namespace

sensor sensor_of(const backend::device_info& device) {
  return device.is_gpu ? gpu_sensor(device.pci_address) : cpu_sensor();
}

} // namespace dcl::sensors
