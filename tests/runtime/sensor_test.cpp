#include "runtime/platform/sensors/sensor.hpp"

#include <catch2/catch.hpp>

namespace dcl {
namespace {

/// Its counter gives these joules in turn.
sensors::sensor counter_of(const std::vector<double>& readings, double wraps_at) {
  return {{"test"},
          {{[readings, next = 0]() mutable { return readings.at(next++); }, false, wraps_at}}};
}

TEST_CASE("a counter that wraps loses nothing, however often") {
  sensors::sensor meter = counter_of({900, 990, 40, 700, 10}, 1000);
  for (const double expected : {90, 140, 800, 1110}) CHECK(meter.joules() == expected);
}

TEST_CASE("a counter that goes back, and cannot have wrapped, has been reset") {
  CHECK_THROWS_WITH(counter_of({900, 3}, 0).joules(), "the test counter was reset");
  // A wrap would mean a quarter of a megajoule in no time.
  CHECK_THROWS_WITH(counter_of({900, 3}, 262144).joules(), "the test counter was reset");
  CHECK_THROWS_WITH(counter_of({900, 1e9}, 0).joules(), "the test counter was reset");
}

} // namespace
} // namespace dcl
