// The part of a worker's storage account that lets go of elements which it will not use again, such
// as the pivot rows of an elimination, or a part that a new cut has taken away.
#include <algorithm>
#include <utility>

#include "runtime/planning/planner/ownership.hpp"
#include "runtime/planning/planner/storage_sizing.hpp"

namespace dcl::planner {

/// A review follows once memory has grown by a sixteenth, or sooner if it is nearly full. Shedding
/// copies a GPU's buffer, so a GPU that holds little waits for longer.
void storage_sizing::note_growth() {
  const int64_t held = held_bytes();
  const int64_t worth_a_copy =
      limits_.compacts == compaction::pages ? 0 : std::min<int64_t>(held / 3, 1 << 28);
  const int64_t slack =
      std::max(held / 16, limits_.storage == storage_choice::compact ? 0 : worth_a_copy);
  if (held - reviewed_bytes_ < std::min(slack, (limits_.all_buffers - held) / 2)) return;
  reviewed_bytes_ = held;
  for (sized_buffer& buffer : buffers_) buffer.awaits_review = buffer.widenings > 1;
}

bool storage_sizing::may_shed(const step& current) const {
  return std::ranges::any_of(current.before, [&](const step::buffer_before& used) {
    const sized_buffer& buffer = buffers_[index_of(used.buffer)];
    return buffer.awaits_review && !buffer.regrets_shedding;
  });
}

byte_runs storage_sizing::runs_in_use(const step::buffer_before& used,
                                      std::span<const step* const> coming) const {
  const worker_id worker = coming.front()->tasks[local_id_].worker;
  byte_runs runs = runs_of({used.buffer, {}, used.held->current_on(worker)});
  for (const step* next : coming) {
    for (const held_elements& needed : next->tasks[local_id_].spans) {
      if (needed.buffer == used.buffer) runs = united(runs, runs_of(needed), limits_.compacts);
    }
  }
  return runs;
}

std::vector<buffer_id> storage_sizing::shed(std::span<const step* const> coming) {
  const int64_t least_bytes = limits_.storage == storage_choice::compact ? 1 : 1 << 16;
  std::vector<buffer_id> changed;
  for (const step::buffer_before& used : coming.front()->before) {
    sized_buffer& buffer = buffers_[index_of(used.buffer)];
    if (!std::exchange(buffer.awaits_review, false) || buffer.regrets_shedding) continue;
    sized_buffer less = buffer;
    const byte_runs in_use = runs_in_use(used, coming);
    // What is only expected is left to `widen`, which first checks that it fits.
    less.expected = common_runs(in_use, buffer.held.runs);
    if (!keeps_gaps_out(less) && !less.expected.empty()) less.expected = {bounds_of(less.expected)};
    less.held = layout_for(less, index_of(used.buffer));
    const int64_t saved = buffer.held.bytes - less.held.bytes;
    if (saved < std::max(buffer.held.bytes / 32, least_bytes)) continue;
    less.expected = united(less.held.runs, in_use, limits_.compacts);
    less.wanted.reset();
    less.last_shed = {buffer.held.runs, bytes_in(less.held.runs)};
    buffer = std::move(less);
    changed.push_back(used.buffer);
  }
  if (changed.empty()) return changed;
  reviewed_bytes_ = std::min(reviewed_bytes_, held_bytes());
  expected_steps_.clear();
  held_steps_.clear();
  return changed;
}

/// A loop that takes back much of what was shed would do so in every pass.
void storage_sizing::note_regret(sized_buffer& buffer) {
  const auto& [before, kept_bytes] = buffer.last_shed;
  const int64_t taken_back = bytes_in(common_runs(before, buffer.held.runs)) - kept_bytes;
  if (taken_back > std::max((bytes_in(before) - kept_bytes) / 2, kept_bytes / 8))
    buffer.regrets_shedding = true;
}

} // namespace dcl::planner
