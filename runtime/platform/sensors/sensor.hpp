// A device's energy counters or power gauges, as one running total.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace dcl::sensors {

/// Why a device's energy is not known.
struct sensor_fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One thread at a time uses it. The constructor and `joules` throw `sensor_fault`.
class sensor {
public:
  using clock = std::chrono::steady_clock;

  struct channel {
    /// Joules, or for a gauge watts.
    std::function<double()> read;
    bool is_gauge = false;
    /// Where a counter goes back to 0, if it does.
    double wraps_at = 0;
  };
  struct facts {
    std::string name;
    /// Over less time than this, its steps are too coarse.
    double shortest_seconds = 0;
    /// How often it must be read, so that no wrap or change of power is missed.
    double period_seconds = 0;
    std::optional<double> cap_watts{};
  };

  sensor(facts about, std::vector<channel> channels);

  /// Since it was made. It reads the device.
  double joules();
  [[nodiscard]] const facts& about() const { return about_; }

private:
  struct reading {
    channel from;
    double last = 0;
    clock::time_point changed;
  };

  [[nodiscard]] double gain_of(const reading& before, double value, double seconds) const;

  facts about_;
  std::vector<reading> readings_;
  clock::time_point read_at_ = clock::now();
  double joules_ = 0;
};

inline double seconds_since(sensor::clock::time_point start) {
  return std::chrono::duration<double>(sensor::clock::now() - start).count();
}

} // namespace dcl::sensors
