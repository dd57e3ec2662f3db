// Where in a launch, and on which compute units, the time goes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace dcl::trace {

struct throughput {
  double groups = 0;
  double seconds = 0;

  throughput& operator+=(const throughput& more) {
    groups += more.groups;
    seconds += more.seconds;
    return *this;
  }
};

/// A grid of cells over a launch's groups. Every rank lays the same one.
struct map_grid {
  std::array<std::int64_t, 3> groups{1, 1, 1};
  /// Those of the launch along which its columns and its rows are counted.
  std::array<int, 2> dimensions{0, 1};
  std::array<int, 2> cells{1, 1};
  /// Cells begin at multiples of this many groups along dimension 0.
  std::int64_t grain = 1;

  /// Where a column begins, for axis 0, or a row.
  [[nodiscard]] std::int64_t bound(int axis, int cell) const {
    const std::int64_t all = groups.at(dimensions.at(axis));
    const std::int64_t unit = dimensions.at(axis) == 0 ? grain : 1;
    const std::int64_t units = all / unit;
    const int count = cells.at(axis);
    return cell == count ? all : (units / count * cell + units % count * cell / count) * unit;
  }
  friend auto operator<=>(const map_grid&, const map_grid&) = default;
};

struct throughput_counters {
  /// By kernel and grid, row by row.
  std::map<std::pair<std::string, map_grid>, std::vector<throughput>> maps;
  /// By the device's place among the rank's and by kernel, for each compute unit.
  std::map<std::pair<int, std::string>, std::vector<throughput>> units;
};

} // namespace dcl::trace
