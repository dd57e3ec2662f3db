#include "runtime/planning/planner/transfers.hpp"

#include <algorithm>

namespace dcl::planner {
namespace {

void add_segments(std::vector<message>& messages, worker_id self, const regions_by_worker& by_peer,
                  buffer_id buffer, merge_rule rule = {}) {
  for (const auto& [peer, elements] : by_peer) {
    if (peer == self || elements.empty()) continue;
    auto found = std::ranges::lower_bound(messages, peer, {}, &message::peer);
    if (found == messages.end() || found->peer != peer) found = messages.insert(found, {peer, {}});
    found->segments.push_back({buffer, elements, rule});
  }
}

regions_by_worker users_of_owned(worker_id owner, const ownership& held,
                                 const distribution& users) {
  regions_by_worker found;
  users.find(held.owned_by(owner, users.whole()), found);
  return found;
}

} // namespace

void add_span(task& planned, buffer_id buffer, const regions::region& elements) {
  if (elements.empty()) return;
  auto known = std::ranges::find(planned.spans, buffer, &held_elements::buffer);
  if (known == planned.spans.end()) known = planned.spans.insert(known, {buffer, {}, {}});
  known->elements = hull(known->elements, elements.bounds());
  // A long list with no order has no gaps that a layout could leave out.
  constexpr std::size_t most_sections = 1 << 10;
  known->parts.push_back(elements.sections().size() > most_sections ? elements.bounds() : elements);
}

void add_source_reads(task& planned, buffer_id buffer, const ownership& held,
                      const regions::region& wanted) {
  for (const ownership::source& from : held.sources()) {
    regions::region elements = held.without_copy(planned.worker, wanted & from.live);
    if (!elements.empty()) planned.source_reads.push_back({buffer, from.slot, std::move(elements)});
  }
}

void add_inputs(task& planned, buffer_id buffer, const ownership& held, const distribution& needs) {
  const worker_id self = planned.worker;
  const regions::region& wanted = needs.of(self);
  add_span(planned, buffer, wanted);
  add_source_reads(planned, buffer, held, wanted);

  const regions::region stale = held.without_copy(self, held.owned_by_others(self, wanted));
  add_segments(planned.inputs.receives, self, held.owners_of(stale), buffer);

  regions_by_worker readers = users_of_owned(self, held, needs);
  readers.erase(self);
  for (auto& [reader, elements] : readers)
    elements = held.without_copy(reader, std::move(elements));
  add_segments(planned.inputs.sends, self, readers, buffer);
}

void add_results(task& planned, buffer_id buffer, const ownership& held,
                 const distribution& changed, merge_rule rule) {
  const worker_id self = planned.worker;
  add_span(planned, buffer, changed.of(self));
  add_segments(planned.results.sends, self, held.owners_of(changed.of(self)), buffer, rule);
  add_segments(planned.results.receives, self, users_of_owned(self, held, changed), buffer, rule);
}

} // namespace dcl::planner
