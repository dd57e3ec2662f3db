#include "jobs/program/trace.hpp"

#include "core/wire.hpp"
#include "runtime/platform/network/clocks.hpp"
#include "runtime/platform/trace/chrome_trace.hpp"

namespace dcl {
namespace {

std::string to_wire(const rank_timeline& timeline) {
  std::string wire;
  put(wire, timeline.started);
  put(wire, timeline.is_cut_short);
  put(wire, timeline.names.size());
  for (const std::string& name : timeline.names) put_text(wire, name);
  for (const trace_event& event : timeline.events) put(wire, event);
  return wire;
}

rank_timeline from_wire(std::string_view wire) {
  rank_timeline timeline;
  timeline.started = take<instant>(wire);
  timeline.is_cut_short = take<bool>(wire);
  timeline.names.resize(take<std::size_t>(wire));
  for (std::string& name : timeline.names) name = take_text(wire);
  while (!wire.empty()) timeline.events.push_back(take<trace_event>(wire));
  return timeline;
}

} // namespace

std::vector<rank_timeline> gather_timelines(network& ranks, instant ahead_at_start) {
  rank_timeline own = ranks.recorded.timeline();
  align(own, ahead_at_start, first_clock_ahead(ranks));
  std::vector<rank_timeline> all;
  for (const std::string& wire : ranks.gather_to_first(to_wire(own)))
    all.push_back(from_wire(wire));
  return all;
}

} // namespace dcl
