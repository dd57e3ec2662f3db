#include "jobs/program/trace.hpp"

#include "core/archive.hpp"
#include "runtime/platform/comm/clocks.hpp"
#include "runtime/platform/trace/chrome_trace.hpp"

namespace dcl::trace {

auto members_of(rank_timeline& whole) {
  return std::tie(whole.started, whole.stopped, whole.is_cut_short, whole.names, whole.events);
}

} // namespace dcl::trace

namespace dcl::program {

std::vector<trace::rank_timeline> gather_timelines(comm::network& ranks,
                                                   trace::instant ahead_at_start) {
  trace::rank_timeline own = ranks.recorded.timeline();
  align(own, ahead_at_start, first_clock_ahead(ranks));
  return restored_each<trace::rank_timeline>(ranks.gather_to_first(saved(own)));
}

} // namespace dcl::program
