#include "runtime/executor/tiled_run.hpp"

#include <algorithm>

#include "runtime/executor/launching.hpp"

namespace dcl {

tiled_run::tiled_run(const std::vector<std::unique_ptr<worker>>& workers, int64_t tile_bytes)
    : workers_(workers), commands_(most_tiled_steps) {
  for (std::size_t place = 0; place < workers.size(); ++place)
    tilers_.emplace_back(place, tile_bytes);
}

bool tiled_run::can_follow(const step& earlier, const step& later) {
  return earlier.tiled_bytes_of_group > 0 && later.tiled_bytes_of_group > 0 &&
         can_share_tiles(earlier, later) && std::ranges::all_of(later.tasks, [](const task& own) {
           return own.inputs.empty() && own.source_reads.empty();
         });
}

bool tiled_run::can_take(const step& planned) const {
  return !steps_.empty() && steps_.size() < commands_.size() && can_follow(*steps_.back(), planned);
}

void tiled_run::add(const command& current) {
  const std::shared_ptr<const step>& planned = current.planned;
  command& kept = commands_[steps_.size()];
  kept.planned = planned;
  kept.arguments = current.arguments;
  kept.where = current.where;
  kept.launches = current.launches;
  steps_.push_back(planned.get());
  for (const task& own : planned->tasks)
    bytes_waiting_ += planned->tiled_bytes_of_group * static_cast<double>(own.part.count());
}

void tiled_run::run() {
  bool was_tiled = false;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    tilers_[w].order(steps_, [&](std::size_t index, const group_box& groups) {
      const command& current = commands_[index];
      const step& planned = *current.planned;
      const bool is_tile = groups != planned.tasks[w].part;
      was_tiled = was_tiled || is_tile;
      run_groups(kernel_for(*workers_[w], current, is_tile), planned, groups);
    });
    workers_[w]->hardware.flush();
  }
  launches_ += was_tiled ? std::ssize(steps_) : 0;
  steps_.clear();
  bytes_waiting_ = 0;
}

} // namespace dcl
