// Carries out every worker's steps on plain arrays. A pretend kernel writes a hash of all that its
// group may read, so one stale or early element anywhere changes the result.
#pragma once

#include "runtime/planning/planner/no_inspection.hpp"
#include "runtime/planning/planner/planner.hpp"
#include "runtime/planning/planner/tiling.hpp"
#include "runtime/planning/planner/wrapped_boxes.hpp"
#include "tests/runtime/members.hpp"

namespace dcl::testing {

class pretend_team {
public:
  pretend_team(int workers, planner::team_layout layout, const shape& extents, int buffers)
      : plans(std::make_shared<planner::team>(std::vector<int64_t>(workers, 1), layout),
              all_of(workers), nobody_),
        memory_(workers, arrays(buffers, std::vector<std::uint64_t>(volume(extents)))) {
    for (int i = 0; i < buffers; ++i) plans.add_buffer(extents, 4);
  }

  void launch(const planner::launch_request& request) {
    for (const auto& planned : plans.launch(request)) {
      const bool exchanges = std::ranges::any_of(
          planned->tasks, [](const planner::task& own) { return !own.inputs.empty(); });
      if (exchanges || (!waiting_.empty() && !can_share_tiles(*waiting_.front(), *planned)))
        flush();
      for (const planner::task& own : planned->tasks) receive(own);
      exchange_count += exchanges ? 1 : 0;
      deepest_ghost_zone = std::max(deepest_ghost_zone, planned->ghost_depth);
      waiting_.push_back(planned);
      if (planned->tiled_bytes_of_group == 0) flush();
    }
  }

  /// From the owners.
  std::vector<std::uint64_t> values(buffer_id buffer) {
    flush();
    const planner::buffer_state& state = plans.state()[buffer];
    std::vector<std::uint64_t> all(volume(state.extents));
    for (const auto& [owner, owned] : state.held->owners_of(state.home->whole())) {
      for (const int64_t i : members(owned)) all[i] = memory_[index_of(owner)][index_of(buffer)][i];
    }
    return all;
  }

private:
  planner::no_inspection nobody_;

public:
  planner::planner plans;
  int exchange_count = 0;
  int64_t deepest_ghost_zone = 0;
  /// Pieces that ran before an earlier step had ended.
  int early_pieces = 0;

private:
  using arrays = std::vector<std::vector<std::uint64_t>>;

  static std::vector<worker_id> all_of(int workers) {
    std::vector<worker_id> all(workers);
    for (int i = 0; i < workers; ++i) all[i] = worker_id{i};
    return all;
  }

  void receive(const planner::task& own) {
    for (const planner::message& next : own.inputs.receives) {
      for (const auto& [buffer, elements, merge] : next.segments) {
        for (const int64_t i : members(elements))
          memory_[index_of(own.worker)][index_of(buffer)][i] =
              memory_[index_of(next.peer)][index_of(buffer)][i];
      }
    }
  }

  static void run_group(const planner::step& planned, arrays& memory, const group_box& group) {
    std::uint64_t hash = group.along[0].begin + 1000 * group.along[1].begin + 1;
    for (const planner::buffer_use& use : planned.uses) {
      if (!use.needs) continue;
      regions::for_each_run(blocks_of(use.needs->of(group)), [&](span run) {
        for (int64_t i = run.begin; i < run.end; ++i)
          hash = (hash ^ (hash >> 29U)) * 0x9e3779b97f4a7c15U + memory[index_of(use.buffer)][i];
      });
    }
    for (const planner::buffer_use& use : planned.uses) {
      if (!use.writes) continue;
      for (const int64_t i : members(use.writes->of(group))) memory[index_of(use.buffer)][i] = hash;
    }
  }

  void flush() {
    std::vector<const planner::step*> steps(waiting_.size());
    std::ranges::transform(waiting_, steps.begin(), [](const auto& next) { return next.get(); });
    for (std::size_t w = 0; w < memory_.size() && !steps.empty(); ++w) {
      std::size_t last = 0;
      const int64_t tile_bytes = plans.state().halos.tile_bytes;
      planner::tiler& tiles =
          tilers_.try_emplace(w, w, tile_bytes > 0 ? tile_bytes : INT32_MAX, false).first->second;
      tiles.order(steps, tile_bytes > 0 ? tile_bytes : INT32_MAX,
                  [&](std::size_t index, const group_box& piece) {
                    early_pieces += std::exchange(last, index) > index ? 1 : 0;
                    planner::for_each_box(
                        steps[index]->launch->sizes, piece, [&](const group_box& box) {
                          for (int64_t y = box.along[1].begin; y < box.along[1].end; ++y) {
                            for (int64_t x = box.along[0].begin; x < box.along[0].end; ++x)
                              run_group(*steps[index], memory_[w],
                                        {{span{x, x + 1}, span{y, y + 1}, span{0, 1}}});
                          }
                        });
                  });
    }
    waiting_.clear();
  }

  /// By worker.
  std::vector<arrays> memory_;
  std::map<std::size_t, planner::tiler> tilers_;
  std::vector<std::shared_ptr<const planner::step>> waiting_;
};

} // namespace dcl::testing
