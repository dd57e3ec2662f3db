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

tiled_run::tiled_run(const worker_list& workers, int64_t tile_bytes, bool tunes)
    : workers_(workers),
      tile_bytes_(tile_bytes),
      tunes_(tunes),
      waiting_(planner::most_tiled_steps) {
  for (const auto& on : workers)
    tilers_.emplace_back(on->local_id, tile_bytes, on->device.can().has_warps);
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

planner::tile_tuner* tiled_run::tuner_for_steps() {
  constexpr std::size_t most_tuners = 256;
  if (!tunes_) return nullptr;
  if (tuners_.size() == most_tuners) tuners_.clear();
  std::vector<kernel_id> launched;
  launched.reserve(steps_.size());
  for (const planner::step* planned : steps_) launched.push_back(planned->launch.value().kernel);
  const int size_class = timings::size_class_of(steps_.front()->launch.value().sizes.items());
  return &tuners_.try_emplace({std::move(launched), size_class}, tile_bytes_).first->second;
}

void tiled_run::flush() {
  if (steps_.empty()) return;
  planner::tile_tuner* tuner = tuner_for_steps();
  if (tuner == nullptr || !tuner->is_trying()) {
    queue_steps(tuner != nullptr ? tuner->tile_bytes() : tile_bytes_);
  } else {
    finish_all(workers_);
    const trace::instant began = trace::clock_now();
    queue_steps(tuner->tile_bytes());
    finish_all(workers_);
    tuner->note(trace::seconds_since(began));
    for (const auto& on : workers_) {
      if (!tuner->is_trying()) on->device.forget_graphs();
    }
  }
  steps_.clear();
  bytes_waiting_ = 0;
}

void tiled_run::queue_steps(int64_t tile_bytes) {
  bool was_tiled = false;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    device::device_context& on = workers_[w]->device;
    // Workers on one GPU take turns, so that each has its whole cache.
    device::device_context& before = workers_[(w + workers_.size() - 1) % workers_.size()]->device;
    if (&before != &on && tile_bytes > 0 && on.info().shared_cache_bytes > 0 &&
        on.info().identity == before.info().identity)
      on.stream().wait_for(*before.stream().record());
    tilers_[w].order(steps_, tile_bytes, [&](std::size_t index, const group_box& groups) {
      const invocation& current = waiting_[index];
      const planner::step& planned = *current.planned;
      const bool is_tile = groups != planned.tasks[w].part;
      was_tiled = was_tiled || is_tile;
      run_groups(kernel_for(*workers_[w], current, is_tile), planned, groups);
    });
    on.stream().flush();
  }
  launches_ += was_tiled ? std::ssize(steps_) : 0;
}

} // namespace dcl::executor
