#include "runtime/planning/planner/ghost_zones.hpp"

#include <algorithm>

#include "runtime/planning/planner/compact_parts.hpp"
#include "runtime/planning/planner/tiling.hpp"
#include "runtime/planning/planner/uses.hpp"

namespace dcl::planner {
namespace {

/// Tiling's ghost zones are a thin rind on a large part.
constexpr double most_growth_for_tiles = 1.0 / 16;
constexpr double most_growth = 2;
/// Of a part that is stored compactly, counting the halo beyond its ghost zone.
constexpr double most_compact_growth = 0.25;

bool may_run_twice(const kernel_facts& kernel, const std::vector<buffer_use>& uses,
                   unsigned dimensions) {
  return kernel.is_repeatable && std::ranges::all_of(uses, [&](const buffer_use& use) {
           return use.merges.empty() && (!use.needs || use.needs->is_regular()) &&
                  (!use.writes || use.writes->separates(dimensions));
         });
}

void note_spans(job_state& job, const std::vector<buffer_use>& uses, const cut& parts) {
  for (const buffer_use& use : uses) {
    for (const int position : parts.samples()) {
      span held;
      for_each_set(use, [&](const access_set& set) {
        held = hull(held,
                    (set.is_regular() ? set.of(parts.cover(position, position + 1)) : set.whole())
                        .bounds());
      });
      job[use.buffer].widest_span = std::max(job[use.buffer].widest_span, held.size());
    }
  }
}

class ghost_zone_chooser {
public:
  ghost_zone_chooser(job_state& job, const launch_request& request,
                     const std::vector<buffer_use>& uses, const cut& parts, bool is_tiled)
      : job_(job), request_(request), uses_(uses), parts_(parts), is_tiled_(is_tiled) {}

  ghost_zone run() {
    const int64_t deepest = deepest_allowed();
    if (deepest <= 0 || !may_run_twice(job_[request_.kernel], uses_, parts_.dimensions()))
      return {};
    bool exchanges = false;
    for (const buffer_use& use : uses_) {
      if (!use.needs || is_at_hand(use, 0)) continue;
      if (!lacks_only_a_halo(use)) return {};
      job_[use.buffer].wants_ghost_zone = exchanges = true;
      // The first and last workers would hold whole every buffer that a ghost zone touches.
      if (job_.could_hold_everything()) note_wrapping(*use.needs);
    }
    if (std::ranges::none_of(uses_, [&](const buffer_use& use) {
          return use.writes && job_[use.buffer].wants_ghost_zone;
        }))
      return {};
    for (const buffer_use& use : uses_) {
      if (use.needs) job_[use.buffer].wants_ghost_zone = true;
    }
    job_.last_ghost_zone = exchanges || lags_behind(deepest) ? deepest : deepest_at_hand(deepest);
    return {job_.last_ghost_zone, job_.wrapping};
  }

private:
  [[nodiscard]] int64_t deepest_allowed() const {
    const halo_settings& halos = job_.halos;
    const bool is_for_tiles = halos.widens_for_tiles && is_tiled_;
    if (halos.depth == 0 && !is_for_tiles) return 0;
    const double growth = growth_of(request_.sizes, parts_.cover(0, 1), parts_.dimensions());
    double room =
        job_.could_hold_everything()
            ? most_growth
            : job_.room_to_grow([&](const buffer_state& buffer) {
                return std::max(buffer.widest_span, volume(buffer.extents) / job_.workers->size());
              });
    if (!halos.is_depth_given && stores_compactly(job_, request_, uses_, parts_))
      room = std::min(room, most_compact_growth - growth);
    const auto layers = [&](int64_t wanted, double most) {
      return static_cast<int64_t>(
          std::clamp(std::min(most, room) / growth, 0.0, static_cast<double>(wanted)));
    };
    return std::max(layers(halos.depth, most_growth),
                    is_for_tiles ? layers(most_tiled_steps - 1, most_growth_for_tiles) : 0);
  }

  /// Calls `holds(needed, stale)` for the parts that stand for all.
  template <typename Holds>
  bool for_all_samples(const buffer_use& use, int64_t depth, Holds holds) const {
    const cut wide = parts_.widened({depth, job_.wrapping});
    const ownership& held = *job_[use.buffer].held;
    return std::ranges::all_of(parts_.samples(), [&](int position) {
      const group_box part = wide.cover(position, position + 1);
      if (part.empty()) return true;
      const regions::region needed = use.needs->of(part);
      return holds(needed, held.agreed_stale(wide.worker_at(position), needed));
    });
  }

  [[nodiscard]] bool is_at_hand(const buffer_use& use, int64_t depth) const {
    return for_all_samples(use, depth, [](const regions::region&, const regions::region& stale) {
      return stale.empty();
    });
  }

  [[nodiscard]] bool lacks_only_a_halo(const buffer_use& use) const {
    return for_all_samples(use, 0, [](const regions::region& needed, const regions::region& stale) {
      return stale.count() * 2 < needed.count() || stale.empty();
    });
  }

  /// A buffer that no longer changes travels once, and so never limits a ghost zone.
  [[nodiscard]] bool is_changing_input(const buffer_use& use) const {
    return use.needs && !job_.is_still(use.buffer);
  }

  [[nodiscard]] bool all_at_hand(int64_t depth) const {
    return std::ranges::all_of(uses_, [&](const buffer_use& use) {
      return !is_changing_input(use) || is_at_hand(use, depth);
    });
  }

  /// Whether one input has just been given a full ghost zone, which would be wasted because another
  /// has none.
  [[nodiscard]] bool lags_behind(int64_t deepest) const {
    return !all_at_hand(1) && std::ranges::any_of(uses_, [&](const buffer_use& use) {
      return is_changing_input(use) && is_at_hand(use, deepest);
    });
  }

  [[nodiscard]] int64_t deepest_at_hand(int64_t deepest) const {
    int64_t low = 0;
    int64_t high = deepest;
    const auto narrow = [&](int64_t depth) {
      if (depth > low && depth <= high) all_at_hand(depth) ? low = depth : high = depth - 1;
    };
    narrow(job_.last_ghost_zone - 1);
    narrow(job_.last_ghost_zone);
    while (low < high) narrow(high - (high - low) / 2);
    return low;
  }

  /// The first and last layers of a periodic stencil share elements that the middle one does not.
  void note_wrapping(const access_set& needs) {
    for (int d = 0; d < 3; ++d) {
      if ((parts_.dimensions() & (1U << d)) == 0) continue;
      const auto layer = [&](int64_t at) {
        group_box box = group_box::whole(request_.sizes);
        box.along[d] = {at, at + 1};
        return needs.of(box);
      };
      const int64_t groups = request_.sizes.groups(d);
      if (!((layer(0) & layer(groups - 1)) - layer(groups / 2)).empty()) job_.wrapping |= 1U << d;
    }
  }

  job_state& job_;
  const launch_request& request_;
  const std::vector<buffer_use>& uses_;
  const cut& parts_;
  bool is_tiled_;
};

} // namespace

ghost_zone choose_ghost_zone(job_state& job, const launch_request& request,
                             const std::vector<buffer_use>& uses, const cut& parts, bool is_tiled) {
  if (!job.could_hold_everything()) note_spans(job, uses, parts);
  return parts.dimensions() == 0 || parts.is_cyclic()
             ? ghost_zone{}
             : ghost_zone_chooser(job, request, uses, parts, is_tiled).run();
}

double growth_of(const geometry& sizes, const group_box& part, unsigned cut_dimensions) {
  double growth = 0;
  for (int d = 0; d < 3; ++d) {
    if ((cut_dimensions & (1U << d)) == 0) continue;
    growth += 2.0 * static_cast<double>(layer_of(sizes, d)) /
              static_cast<double>(std::max<int64_t>(part.along[d].size(), 1));
  }
  return growth;
}

} // namespace dcl::planner
