#include "runtime/run/policies/ghost_zone_policy.hpp"

#include <utility>

#include "core/archive.hpp"
#include "runtime/planning/planner/ghost_zones.hpp"

namespace dcl::policies {

executor::launch_runner* ghost_zone_policy::runner_for(const planner::step& planned,
                                                       bool /*is_taken*/) {
  deepest_ = std::max(deepest_, planned.ghost_depth);
  ++launches_;
  const planner::task& own = planned.tasks.front();
  const auto is_regular = [](const planner::buffer_use& use) {
    return use.merges.empty() && (!use.needs || use.needs->is_regular());
  };
  if (!tunes_ || own.inputs.empty() || own.part.empty() ||
      !std::ranges::all_of(planned.uses, is_regular))
    return nullptr;
  const double growth =
      planner::growth_of(planned.launch.value().sizes, own.part, planned.cut_dimensions);
  if (growth == 0) return nullptr;
  ++exchanges_.count;
  if (own.part.count() > largest_part_) {
    largest_part_ = own.part.count();
    exchanges_.growth = growth;
  }
  return nullptr;
}

std::string ghost_zone_policy::own_figures() {
  largest_part_ = 0;
  return saved(std::exchange(exchanges_, {}));
}

void ghost_zone_policy::review(const review_window& ended) {
  if (ended.is != review_window::occasion::due) return;
  const int64_t planned = steps_.launches_planned();
  planner::halo_window seen{ended.seconds, std::ranges::max(ended.busy_seconds),
                            std::exchange(launches_, 0),
                            planned - std::exchange(planned_before_, planned)};
  for (const exchanges& of_rank : restored_each<exchanges>(ended.figures)) {
    seen.exchanges = std::max(seen.exchanges, of_rank.count);
    seen.growth = std::max(seen.growth, of_rank.growth);
  }
  tuner_.review(seen);
  planner::halo_settings halos = steps_.state().halos;
  if (std::exchange(halos.depth, tuner_.depth()) != tuner_.depth()) deepest_ = 0;
  steps_.set_halos(halos);
}

} // namespace dcl::policies
