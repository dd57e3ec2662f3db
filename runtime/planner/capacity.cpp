#include "runtime/planner/capacity.hpp"

#include <set>

#include "runtime/planner/no_inspection.hpp"
#include "runtime/planner/planner.hpp"

namespace dcl {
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

  std::map<worker_id, std::map<buffer_id, span>> held;
  for (const launch_request& request : launches) {
    for (const auto& next : trial.launch(request)) {
      for (const task& planned : next->tasks) {
        for (const auto& [buffer, elements] : planned.spans) {
          held[planned.worker][buffer] = hull(held[planned.worker][buffer], elements);
        }
      }
    }
  }
  for (const auto& [worker, spans] : held) {
    int64_t total = 0;
    for (const auto& [buffer, elements] : spans) {
      const int64_t bytes = elements.size() * static_cast<int64_t>(job[buffer].element_bytes);
      total += bytes;
      if (bytes > limits.one_buffer || total > limits.all_buffers) return false;
    }
  }
  return true;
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

} // namespace dcl
