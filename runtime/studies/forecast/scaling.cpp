#include "runtime/studies/forecast/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/errors.hpp"

namespace dcl::forecast {
namespace {

using clock = std::chrono::steady_clock;

class scaling_search {
public:
  struct out_of_time {};

  scaling_search(forecast& to, const forecast_basis& basis, const trial_of_size& run,
                 double seconds)
      : to_(to), basis_(basis), run_(run), seconds_(seconds) {
    add(placement(basis.on, to.ranks), to.found);
  }

  /// Nodes are added as needed, even to a machine that is one node.
  void find_fewest() {
    const auto fits = [&](int ranks) {
      return point_for({basis_.on, ranks, placement::nodes_used::as_needed}).fits;
    };
    int too_few = 0;
    int enough = 1;
    for (; !fits(enough); enough *= 2) {
      to_.most_ranks_tried = too_few = enough;
      if (enough >= std::max(planner::most_workers_tried, to_.ranks)) return;
    }
    while (enough - too_few > 1) {
      const int middle = too_few + (enough - too_few) / 2;
      (fits(middle) ? enough : too_few) = middle;
    }
    to_.fewest_ranks = enough;
  }

  /// Doubles the ranks until the efficiency has been too low twice.
  void find_most() {
    const int fewest = *to_.fewest_ranks;
    const int limit =
        basis_.on->between_nodes ? planner::most_workers_tried : basis_.on->ranks_per_node;
    if (fewest > limit) return;
    const placement first(basis_.on, fewest);
    const forecast::point base = point_for(first);
    int best = fewest;
    for (int ranks = fewest, misses = 0; misses < 2;) {
      const forecast::point next = list(ranks, first, base);
      if (!base.seconds || !next.seconds) {
        if (ranks >= to_.ranks) break;
      } else if (ranks > fewest) {
        // A gain that is within the forecast's own error is none.
        constexpr double least_gain = 1.05;
        const bool pays = *next.efficiency >= least_efficiency &&
                          *next.seconds * least_gain < *point_for({basis_.on, best}).seconds;
        best = pays ? ranks : best;
        misses = *next.efficiency >= least_efficiency ? 0 : misses + 1;
      }
      if (ranks == limit) break;
      ranks = std::min(static_cast<int>(std::bit_floor(2U * ranks)), limit);
    }
    list(to_.ranks, first, base);
    if (base.seconds) to_.most_ranks = best;
  }

private:
  const forecast::point& add(const placement& placed, const tally& found) {
    forecast::point made{placed.ranks(), 0, found.bytes_sent, found.fits,
                         seconds_of(found, basis_)};
    if (const auto energy = energy_of(found, basis_, placed)) made.joules = energy->joules();
    for (const rank_tally& rank : found.ranks)
      made.peak_device_bytes = std::max(made.peak_device_bytes, rank.peak_device_bytes);
    return points_[{placed.ranks(), placed.nodes()}] = made;
  }

  const forecast::point& point_for(const placement& placed) {
    if (const auto known = points_.find({placed.ranks(), placed.nodes()}); known != points_.end())
      return known->second;
    if (std::chrono::duration<double>(clock::now() - started_).count() > seconds_)
      throw out_of_time{};
    return add(placed, run_(placed));
  }

  /// Puts a number of ranks in the table.
  forecast::point list(int ranks, const placement& first, const forecast::point& base) {
    const placement placed(basis_.on, ranks);
    forecast::point next = point_for(placed);
    if (base.seconds && next.seconds) {
      next.efficiency = *next.seconds == 0 ? 1
                                           : *base.seconds * first.ranks() * first.share() /
                                                 (*next.seconds * ranks * placed.share());
    }
    const auto at = std::ranges::lower_bound(to_.scaling, ranks, {}, &forecast::point::ranks);
    if (at == to_.scaling.end() || at->ranks != ranks) to_.scaling.insert(at, next);
    return next;
  }

  forecast& to_;
  const forecast_basis& basis_;
  const trial_of_size& run_;
  double seconds_;
  clock::time_point started_ = clock::now();
  /// By ranks and nodes.
  std::map<std::pair<int, int>, forecast::point> points_;
};

/// Of those that are within a hundredth of the least, which no model tells apart, the fastest.
std::optional<int> least_energy_among(const std::vector<forecast::point>& points) {
  const auto joules = [](const forecast::point& of) {
    return of.fits ? of.joules.value_or(HUGE_VAL) : HUGE_VAL;
  };
  double least = HUGE_VAL;
  for (const forecast::point& each : points) least = std::min(least, joules(each));
  const forecast::point* best = nullptr;
  for (const forecast::point& each : points) {
    if (joules(each) < 1.01 * least && (best == nullptr || each.seconds < best->seconds))
      best = &each;
  }
  return best != nullptr ? std::optional(best->ranks) : std::nullopt;
}

} // namespace

std::optional<double> seconds_of(const tally& found, const forecast_basis& basis) {
  if (!basis.on || !found.unpriced.empty() || found.lacks_link) return std::nullopt;
  return found.time.total();
}

void add_scaling(forecast& to, const forecast_basis& basis, const trial_of_size& run,
                 double seconds) try {
  scaling_search search(to, basis, run, seconds);
  search.find_fewest();
  if (to.fewest_ranks) search.find_most();
  to.least_energy_ranks = least_energy_among(to.scaling);
} catch (const scaling_search::out_of_time&) {
  to.notes.emplace_back("there was no time to try enough other numbers of ranks (see --patience)");
} catch (const user_error& error) {
  const std::string_view text = error.what();
  to.notes.push_back(fmt::format("on other numbers of ranks, {}", text.substr(0, text.find('\n'))));
}

} // namespace dcl::forecast
