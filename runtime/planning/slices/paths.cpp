#include "runtime/planning/slices/paths.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/planning/slices/touches.hpp"

namespace dcl::slices {
namespace {

constexpr std::ptrdiff_t most_paths_apart = 16;

bool agree(const path& a, const path& b, int held_in) {
  return a.states[held_in] == b.states[held_in] &&
         is_same(a.over.variables[held_in], b.over.variables[held_in]);
}

void absorb(path& kept, const path& other, const std::vector<int>& live, knowledge lost) {
  kept.tested_loops &= other.tested_loops;
  kept.widened_loops &= other.widened_loops;
  for (const int held_in : live) {
    if (agree(kept, other, held_in)) continue;
    kept.forget(held_in, std::max({lost, kept.states[held_in].known, other.states[held_in].known}));
    kept.widened_loops = 0;
  }
}

} // namespace

path_set::path_set(const slice_program& program, const geometry& sizes, const group_box& groups)
    : paths_{{clauses::cell(program.register_count),
              std::vector<register_state>(program.register_count)}} {
  path& first = current();
  for (int d = 0; d < 3; ++d) {
    first.over.extent[group_axis(d)] = groups.along[d].size();
    first.over.extent[lane_axis(d)] = sizes.local[d];
    clauses::affine position(groups.along[d].begin * sizes.local[d]);
    position.set_slope(group_axis(d), groups.along[d].size() > 1 ? sizes.local[d] : 0);
    position.set_slope(lane_axis(d), sizes.local[d] > 1 ? 1 : 0);
    first.set(d, position);
  }
}

void path_set::start_pass() {
  const int waiting = current().turn;
  for (auto one = paths_.rbegin(); waiting % 2 == 1 && one != paths_.rend() && one->turn == waiting;
       ++one)
    one->turn = 2 * one->at;
}

path& path_set::fork() {
  current().is_certain = false;
  paths_.push_back(path(current()));
  return paths_.end()[-2];
}

void path_set::requeue(const slice_program& program, knowledge lost) {
  if (paths_.size() == 1) return;
  const auto others_end = paths_.end() - 1;
  const int turn = current().turn;
  const auto first_with = [&](int most) {
    return std::partition_point(paths_.begin(), others_end,
                                [&](const path& other) { return other.turn > most; });
  };
  const auto place = first_with(turn - 1);
  const std::span<path> alike(first_with(turn), place);
  if (alike.empty()) return void(std::rotate(place, others_end, paths_.end()));

  const std::vector<int> live = program.live_at(current().at);
  const auto twin = std::ranges::find_if(alike, [&](const path& other) {
    return std::ranges::all_of(live, [&](int held_in) { return agree(other, current(), held_in); });
  });
  if (twin == alike.end() && std::ssize(alike) < most_paths_apart)
    return void(std::rotate(place, others_end, paths_.end()));
  absorb(twin != alike.end() ? *twin : alike.front(), current(), live, lost);
  end_current();
}

bool path_set::fuse_axes(const slice_program& program) {
  bool has_fused = false;
  for (int d = 0; d < 3 && fusable_ != 0; ++d) {
    const int outer = group_axis(d);
    const int inner = lane_axis(d);
    const auto extent = current().over.extent;
    if (extent[outer] == 1 || extent[inner] == 1) fusable_ &= ~(1U << d);
    if ((fusable_ & (1U << d)) == 0) continue;
    const auto fits = [&](const clauses::affine& value) {
      return value.slope[outer] == wide_int{value.slope[inner]} * extent[inner];
    };
    const auto is_fusable = [&](const path& one) {
      return std::ranges::all_of(program.live_at(one.at),
                                 [&](int held_in) { return fits(one.over.variables[held_in]); });
    };
    if (!std::ranges::all_of(paths_, is_fusable)) continue;
    for (path& one : paths_) {
      one.over.extent[outer] *= std::exchange(one.over.extent[inner], 1);
      for (clauses::affine& value : one.over.variables) {
        if (!fits(value)) value = 0;
        value.set_slope(outer, value.slope[inner]);
        value.set_slope(inner, 0);
      }
    }
    fusable_ &= ~(1U << d);
    has_fused = true;
  }
  return has_fused;
}

std::optional<path_set> path_set::divide(const clauses::refinement& needed) {
  using kind = clauses::refinement::kind;
  // Fusing would undo a tiling, and is no longer worth the search once points are visited.
  if (needed.how != kind::cut) fusable_ &= needed.axis < 6 ? ~(1U << needed.axis % 3) : ~0U;
  const int64_t extent = current().over.extent[needed.axis];
  const int64_t taken = needed.how == kind::each   ? 1
                        : needed.how == kind::tile ? extent - extent % needed.size
                                                   : needed.size;
  std::optional<path_set> rest;
  if (taken < extent) {
    for (path& one : rest.emplace(*this).paths_)
      one.over.narrow(needed.axis, taken, extent - taken);
  }
  for (path& one : paths_) {
    needed.how == kind::tile ? one.over.tile(needed.axis, needed.size)
                             : one.over.narrow(needed.axis, 0, taken);
  }
  return rest;
}

} // namespace dcl::slices
