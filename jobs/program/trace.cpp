#include "jobs/program/trace.hpp"

#include "core/archive.hpp"
#include "runtime/platform/network/clocks.hpp"
#include "runtime/platform/trace/chrome_trace.hpp"

namespace dcl {

auto members_of(rank_timeline& whole) {
  return std::tie(whole.started, whole.stopped, whole.is_cut_short, whole.names, whole.events);
}

std::vector<rank_timeline> gather_timelines(network& ranks, instant ahead_at_start) {
  rank_timeline own = ranks.recorded.timeline();
  align(own, ahead_at_start, first_clock_ahead(ranks));
  return restored_each<rank_timeline>(ranks.gather_to_first(saved(own)));
}

} // namespace dcl
