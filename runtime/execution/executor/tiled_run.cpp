#include "runtime/execution/executor/tiled_run.hpp"

#include <algorithm>

#include "runtime/execution/executor/launching.hpp"

namespace dcl::executor {
namespace {

bool can_follow(const planner::step& earlier, const planner::step& later) {
  return earlier.tiled_bytes_of_group > 0 && later.tiled_bytes_of_group > 0 &&
         can_share_tiles(earlier, later) &&
         std::ranges::all_of(later.tasks, [](const planner::task& own) {
           return own.inputs.empty() && own.source_reads.empty();
         });
}

} // namespace

tiled_run::tiled_run(const worker_list& workers, int64_t tile_bytes)
    : workers_(workers), waiting_(planner::most_tiled_steps) {
  for (std::size_t place = 0; place < workers.size(); ++place)
    tilers_.emplace_back(place, tile_bytes);
}

bool tiled_run::can_join(const planner::step& planned) const {
  return !steps_.empty() && steps_.size() < waiting_.size() && can_follow(*steps_.back(), planned);
}

bool tiled_run::takes(const planner::step& planned, const planner::step* next) const {
  return can_join(planned) || (next != nullptr && can_follow(planned, *next));
}

void tiled_run::run(const worker_list& /*workers*/, const invocation& current) {
  if (!can_join(*current.planned)) flush();
  const std::shared_ptr<const planner::step>& planned = current.planned;
  invocation& kept = waiting_[steps_.size()];
  kept.planned = planned;
  kept.arguments = current.arguments;
  kept.where = current.where;
  kept.launches = current.launches;
  steps_.push_back(planned.get());
  for (const planner::task& own : planned->tasks)
    bytes_waiting_ += planned->tiled_bytes_of_group * static_cast<double>(own.part.count());
}

void tiled_run::flush() {
  if (steps_.empty()) return;
  bool was_tiled = false;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    tilers_[w].order(steps_, [&](std::size_t index, const group_box& groups) {
      const invocation& current = waiting_[index];
      const planner::step& planned = *current.planned;
      const bool is_tile = groups != planned.tasks[w].part;
      was_tiled = was_tiled || is_tile;
      run_groups(kernel_for(*workers_[w], current, is_tile), planned, groups);
    });
    workers_[w]->device.stream().flush();
  }
  launches_ += was_tiled ? std::ssize(steps_) : 0;
  steps_.clear();
  bytes_waiting_ = 0;
}

} // namespace dcl::executor
