// All the launches of one kernel on some devices.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace dcl::trace {

struct kernel_total {
  /// As the driver counts them: a part that runs in pieces is several.
  std::int64_t launches = 0;
  double items = 0;
  double seconds = 0;
  /// Without a local size, each work-item is a group.
  double groups = 0;
  /// Of the seconds, those of launches that went through their data about as fast as memory allows.
  double streaming_seconds = 0;

  kernel_total& operator+=(const kernel_total& more) {
    launches += more.launches;
    items += more.items;
    seconds += more.seconds;
    groups += more.groups;
    streaming_seconds += more.streaming_seconds;
    return *this;
  }
};

/// By name.
using kernel_totals = std::map<std::string, kernel_total>;

inline void add_to(kernel_totals& all, const kernel_totals& more) {
  for (const auto& [name, total] : more) all[name] += total;
}

inline kernel_total sum_of(const kernel_totals& all) {
  kernel_total sum;
  for (const auto& [name, total] : all) sum += total;
  return sum;
}

} // namespace dcl::trace
