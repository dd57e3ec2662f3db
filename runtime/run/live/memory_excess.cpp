#include "runtime/run/live/memory_excess.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"

namespace dcl::live {

std::string memory_excess(const planner::storage_sizing::peak_figures& peak,
                          const planner::job_state& job, worker_id worker) {
  constexpr double most_shares = 1.75;
  constexpr double least_excess = 8 << 20;
  const double share = static_cast<double>(peak.whole_bytes) * job.workers->fraction_of(worker);
  const auto held = static_cast<double>(peak.held_bytes);
  const auto& [kernel, parameter, touched] = peak.of_largest;
  if (share == 0 || held < most_shares * share || held < share + least_excess || parameter < 0)
    return "";

  const auto size = [](int64_t bytes) { return byte_size(static_cast<double>(bytes)); };
  const std::string cause =
      touched * 4 > peak.largest_held * 3
          ? fmt::format("one part of '{}' may touch {} of it", job[kernel].name, size(touched))
          : fmt::format(
                "a part of '{}' touches only {} of it, but that has gaps that cannot be left out, "
                "or "
                "other launches touch other elements",
                job[kernel].name, size(touched));
  return fmt::format("held {}, where its share is {}. Of that, {} was of '{}', which has {}: {}",
                     byte_size(held), byte_size(share), size(peak.largest_held),
                     job[kernel].parameter_names[parameter], size(peak.largest_whole), cause);
}

} // namespace dcl::live
