#include "runtime/platform/sensors/steady_power.hpp"

#include <future>
#include <thread>

namespace dcl::sensors {
namespace {

using namespace std::chrono_literals;

constexpr auto warm_up = 300ms;
constexpr auto window = 2s;

/// A counter moves in steps, so a window is exact only if it starts and ends at one.
std::pair<sensor::clock::time_point, double> next_step(sensor& meter) {
  for (const double before = meter.joules();; std::this_thread::sleep_for(1ms)) {
    if (const double joules = meter.joules(); joules > before)
      return {sensor::clock::now(), joules};
  }
}

double watts_in_window(sensor& meter) {
  std::this_thread::sleep_for(warm_up);
  const auto [began, before] = next_step(meter);
  const std::chrono::duration<double> period(meter.about().period_seconds);
  while (sensor::clock::now() + period < began + window) {
    std::this_thread::sleep_for(period);
    meter.joules();
  }
  // The step that is due at the window's end is not to be missed.
  std::this_thread::sleep_until(began + window - 20ms);
  const auto [ended, after] = next_step(meter);
  return (after - before) / std::chrono::duration<double>(ended - began).count();
}

} // namespace

steady_power measure_steadily(sensor& meter, const std::function<void()>& queue,
                              const std::function<void()>& finish) {
  // The first time may compile a kernel.
  queue();
  finish();
  const sensor::clock::time_point start = sensor::clock::now();
  std::future<double> watts = std::async(std::launch::async, watts_in_window, std::ref(meter));
  double times = 0;
  do {
    queue();
    ++times;
  } while (watts.wait_for(0s) != std::future_status::ready);
  finish();
  return {watts.get(), seconds_since(start) / times};
}

} // namespace dcl::sensors
