#include "runtime/planning/planner/compact_parts.hpp"

#include <algorithm>
#include <bit>

#include "runtime/planning/planner/held_layout.hpp"

namespace dcl::planner {

std::vector<buffer_id> unfoldable_buffers(const job_state& job, const launch_request& request) {
  std::vector<buffer_id> found;
  for (const int parameter : job[request.kernel].unfoldable_pointers)
    found.push_back(request.buffers[parameter]);
  std::erase(found, buffer_id::none);
  return found;
}

bool stores_compactly(const job_state& job, const launch_request& request,
                      const std::vector<buffer_use>& uses, const cut& slabs) {
  if (!std::has_single_bit(slabs.dimensions())) return false;
  const memory_limits& limits = job.halos.limits;
  const int middle = slabs.positions() / 2;
  return std::ranges::any_of(uses, [&](const buffer_use& use) {
    if (!use.writes || !use.writes->is_regular()) return false;
    const std::size_t element_bytes = job[use.buffer].element_bytes;
    const int64_t bytes = use.writes->whole().bounds().size() * static_cast<int64_t>(element_bytes);
    if (!saves_much(bytes, bytes, limits)) return false;
    if (limits.compacts == compaction::folds &&
        std::ranges::count(unfoldable_buffers(job, request), use.buffer) > 0)
      return false;
    const regions::region written = use.writes->of(slabs.cover(middle, middle + 1));
    const byte_runs runs = runs_over(written, element_bytes, limits.compacts);
    return saves_much(bounds_of(runs).size() - bytes_in(runs), bounds_of(runs).size(), limits);
  });
}

} // namespace dcl::planner
