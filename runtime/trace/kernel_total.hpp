// All the launches of one kernel on some devices.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace dcl {

struct kernel_total {
  /// As the driver counts them: a part that runs in pieces is several.
  std::int64_t launches = 0;
  double items = 0;
  double seconds = 0;
};

/// By name.
using kernel_totals = std::map<std::string, kernel_total>;

inline void add_to(kernel_totals& all, const kernel_totals& more) {
  for (const auto& [name, total] : more) {
    kernel_total& sum = all[name];
    sum.launches += total.launches;
    sum.items += total.items;
    sum.seconds += total.seconds;
  }
}

} // namespace dcl
