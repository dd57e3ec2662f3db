#include "runtime/platform/sensors/energy_meter.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "runtime/platform/sensors/find_sensor.hpp"

namespace dcl::sensors {

energy_meter::energy_meter(const backend::device_info& device, bool computes)
    : used_{device.model, computes} {
  try {
    sensor_ = sensor_of(device);
    used_.sensor = sensor_->about().name;
  } catch (const sensor_fault& fault) {
    used_.why = fault.what();
  }
}

bool energy_meter::read() try {
  if (sensor_) joules_ = sensor_->joules();
  return sensor_.has_value();
} catch (const sensor_fault& fault) {
  used_.why = fault.what();
  sensor_.reset();
  return false;
}

void energy_meter::start() {
  if (!read()) return;
  joules_at_start_ = joules_;
  started_ = sensor::clock::now();
  const std::chrono::duration<double> period(sensor_.value().about().period_seconds);
  reader_ = std::jthread([this, period](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, period, [&] { return stop.stop_requested(); }) && read()) {
    }
  });
}

const device_energy& energy_meter::stop() {
  if (!reader_.joinable()) return used_;
  reader_ = {};
  const bool is_sound = read();
  used_.seconds = seconds_since(started_);
  if (!is_sound) return used_;
  const sensor::facts& about = sensor_.value().about();
  if (used_.seconds < about.shortest_seconds) {
    used_.why = fmt::format("the run is too short for {}, which needs {} s", about.name,
                            about.shortest_seconds);
  } else if (joules_ == joules_at_start_) {
    used_.why = fmt::format("the {} counter stands still", about.name);
  } else {
    used_.joules = joules_ - joules_at_start_;
  }
  return used_;
}

} // namespace dcl::sensors
