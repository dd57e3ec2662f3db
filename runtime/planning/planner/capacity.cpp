#include "runtime/planning/planner/capacity.hpp"

#include <set>

#include "runtime/planning/planner/no_inspection.hpp"
#include "runtime/planning/planner/planner.hpp"
#include "runtime/planning/planner/storage_sizing.hpp"

namespace dcl::planner {
namespace {

bool fits(const job_state& job, const std::vector<launch_request>& launches, memory_limits limits,
          int workers) {
  // Even parts differ by one group at most, and the first is a large one. The second has both
  // halos.
  const std::set<worker_id> samples{worker_id{0}, worker_id{std::min(1, workers - 1)},
                                    worker_id{workers / 2}, worker_id{workers - 1}};
  no_inspection nobody;
  planner trial(std::make_shared<team>(std::vector<int64_t>(workers, 1),
                                       team_layout{1, job.workers->layout().has_gpus}),
                {samples.begin(), samples.end()}, nobody);
  for (const buffer_state& buffer : job.buffers)
    trial.add_buffer(buffer.extents, buffer.element_bytes);
  for (const kernel_facts& kernel : job.kernels) trial.add_kernel(kernel);
  trial.set_halos({.limits = limits});

  std::vector<storage_sizing> held;
  for (std::size_t place = 0; place < samples.size(); ++place) {
    storage_sizing& memory = held.emplace_back(limits, place);
    for (const buffer_state& buffer : job.buffers)
      memory.add_buffer(buffer.element_bytes, volume(buffer.extents));
  }
  for (launch_request request : launches) {
    request.shares = nullptr;
    for (const auto& next : trial.launch(request)) {
      for (storage_sizing& memory : held) memory.expect(*next);
    }
  }
  return std::ranges::all_of(held, [](storage_sizing& memory) { return memory.expected().fits; });
}

} // namespace

capacity_advice fewest_workers(const job_state& job, const std::vector<launch_request>& launches,
                               memory_limits limits) try {
  int too_few = 0;
  int enough = 1;
  while (!fits(job, launches, limits, enough)) {
    if (enough >= most_workers_tried) return {};
    too_few = enough;
    enough = std::min(enough * 2, most_workers_tried);
  }
  while (enough - too_few > 1) {
    const int middle = too_few + (enough - too_few) / 2;
    (fits(job, launches, limits, middle) ? enough : too_few) = middle;
  }
  return {enough};
} catch (const needs_inspection&) {
  return {std::nullopt, true};
}

} // namespace dcl::planner
