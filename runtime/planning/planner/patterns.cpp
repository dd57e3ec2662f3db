#include "runtime/planning/planner/patterns.hpp"

#include <algorithm>

namespace dcl::planner {
namespace {

/// Between two workers, every pattern is one message each way.
constexpr int least_workers = 3;
/// MPI counts a collective's bytes in int.
constexpr int64_t most_bytes = int64_t{1} << 30;

struct segments_of_buffer {
  segments_of_buffer(const std::vector<message>& messages, buffer_id buffer) {
    for (const message& next : messages) {
      const auto found = std::ranges::find(next.segments, buffer, &segment::buffer);
      if (found == next.segments.end()) continue;
      elements.push_back(&found->elements);
      last_peer = next.peer;
    }
  }
  std::vector<const regions::region*> elements;
  worker_id last_peer{};
};

int64_t bytes_of(const buffer_state& buffer, const regions::region& elements) {
  return elements.count() * static_cast<int64_t>(buffer.element_bytes);
}

/// Every worker is sent just those elements of one region that it does not own.
std::optional<collective> gathering(const job_state& job, buffer_id buffer,
                                    const distribution& needs, const task& own) {
  const int workers = job.workers->size();
  const segments_of_buffer sent(own.inputs.sends, buffer);
  if (!sent.elements.empty() && std::ssize(sent.elements) != workers - 1) return std::nullopt;
  const segments_of_buffer received(own.inputs.receives, buffer);
  regions::region shared = sent.elements.empty() ? regions::region() : *sent.elements.front();
  for (const regions::region* elements : received.elements) shared |= *elements;
  const ownership& held = *job[buffer].held;
  if (shared.empty() || !held.has_only_agreed_copies()) return std::nullopt;

  const bool has_one_owner = received.elements.size() + (sent.elements.empty() ? 0 : 1) == 1;
  const int64_t bytes = bytes_of(job[buffer], shared);
  if (bytes > most_bytes || (!has_one_owner && bytes > piece_bytes * workers)) return std::nullopt;
  for (int other = 0; other < workers; ++other) {
    const worker_id reader{other};
    if (held.agreed_stale(reader, needs.of(reader)) != held.owned_by_others(reader, shared))
      return std::nullopt;
  }
  if (!has_one_owner) return collective{collective::kind::all_gather, buffer};
  return collective{collective::kind::broadcast, buffer,
                    sent.elements.empty() ? received.last_peer : own.worker};
}

/// MPI's call can carry any exchange, so it is enough that one worker hears from all the others.
bool is_all_to_all(const job_state& job, buffer_id buffer, const distribution& needs) {
  const int workers = job.workers->size();
  const buffer_state& state = job[buffer];
  // What all workers receive together bounds what any one sends.
  if (bytes_of(state, needs.whole()) > most_bytes) return false;
  const worker_id middle{workers / 2};
  const regions::region& needed = needs.of(middle);
  if (needed.count() * workers > needs.whole().count() * 3 / 2) return false;
  const regions::region stale = state.held->agreed_stale(middle, needed);
  return stale.count() * 2 > needed.count() && bytes_of(state, stale) <= piece_bytes * workers &&
         std::ssize(state.held->owners_of(stale)) == workers - 1;
}

} // namespace

std::optional<collective> pattern_of_inputs(const job_state& job, buffer_id buffer,
                                            const distribution& needs, const task& own) {
  if (job.workers->size() < least_workers || !needs.is_known_everywhere()) return std::nullopt;
  if (const std::optional<collective> found = gathering(job, buffer, needs, own)) return found;
  if (!is_all_to_all(job, buffer, needs)) return std::nullopt;
  return collective{collective::kind::all_to_all, buffer};
}

std::optional<collective> pattern_of_results(const job_state& job, buffer_id buffer,
                                             const distribution& changed, merge_rule rule) {
  const int workers = job.workers->size();
  if (workers < least_workers || rule.how != merge_rule::kind::reduce ||
      !changed.is_known_everywhere() || changed.whole().empty() ||
      bytes_of(job[buffer], changed.whole()) > piece_bytes)
    return std::nullopt;
  const auto changes_all = [&](worker_id worker) {
    return changed.of(worker).count() == changed.whole().count();
  };
  if (!changes_all(job.local.front())) return std::nullopt;
  for (int other = 0; other < workers; ++other) {
    if (!changes_all(worker_id{other})) return std::nullopt;
  }
  return collective{collective::kind::reduction, buffer, {}, rule};
}

} // namespace dcl::planner
