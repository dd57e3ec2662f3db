#include "runtime/planning/planner/cut_choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/planning/planner/following.hpp"
#include "runtime/planning/planner/grid_choice.hpp"
#include "runtime/planning/planner/prices.hpp"
#include "runtime/planning/planner/uses.hpp"

namespace dcl::planner {
namespace {

// Costs are counted in operations of a kernel.
constexpr double cost_of_byte_moved = 1;
constexpr double cost_of_byte_held = 0.25;
/// Less work than this takes about as long as one message.
constexpr double least_work_worth_moving = 1 << 14;
/// Following the data may make a launch this much dearer at no charge. Imbalance is paid for in
/// every later step and a move only once, so there is a limit, whatever the bytes.
constexpr double free_excess = 1.05;
constexpr double most_imbalance = 1.2;
constexpr double most_measured_imbalance = 1.01;

struct estimate {
  double work = 0;
  double cost = 0;
  double bytes_moved = 0;
  /// Whether a part would take elements from their owners, or mostly read what others hold.
  bool displaces = false;
};

struct candidate {
  cut parts;
  estimate expected;
};

group_box groups_using(const launch_request& request, const std::vector<buffer_use>& uses,
                       bool counts_reads) {
  std::optional<group_box> all;
  for (const buffer_use& use : uses) {
    for_each_set(use, [&](const access_set& set) {
      const bool only_reads = &set == use.needs.get() && &set != use.writes.get();
      if ((only_reads && !counts_reads) || set.whole().empty()) return;
      const group_box& active = set.active_groups();
      if (!all) all = active;
      for (int d = 0; d < 3; ++d) all->along[d] = hull(all->along[d], active.along[d]);
    });
  }
  return all.value_or(group_box::whole(request.sizes));
}

class chooser {
public:
  chooser(const job_state& job, const launch_request& request, const std::vector<buffer_use>& uses)
      : job_(job),
        team_(job.team_for(request)),
        request_(request),
        sizes_(request.sizes),
        kernel_(job[request.kernel]),
        uses_(uses),
        // Measured shares allow for idle groups already.
        active_(team_->layout().is_measured ? groups_to_run(job, request, uses)
                                            : active_groups(request, uses)) {
    work_ = work_of(group_box::whole(sizes_));
    double touched = 0;
    for (const buffer_use& use : uses) {
      for_each_set(use, [&](const access_set& set) {
        touched = std::max(touched, static_cast<double>(set.whole().count()));
      });
      largest_buffer_ = std::max(largest_buffer_, volume(job[use.buffer].extents));
    }
    // Spreading a launch on a boundary or a probe would make every worker's span reach to it.
    is_minor_ = std::max(work_, touched) * 8 < static_cast<double>(largest_buffer_);
  }

  [[nodiscard]] std::vector<cut> ranked() const {
    const std::vector<int> dimensions = dimensions_to_cut(job_, request_);
    if (dimensions.empty()) return {};

    std::vector<candidate> even;
    double least_cost = HUGE_VAL;
    const auto consider = [&](cut parts) {
      even.push_back(assessed(std::move(parts), least_cost));
      least_cost = std::min(least_cost, even.back().expected.cost);
    };
    for (const triple& ways : job_.grids) {
      if (cuts_only(ways, dimensions)) consider(cut(team_, sizes_, ways, active_));
    }
    for (const int d : dimensions) consider(even_cut({d}));
    std::ranges::stable_sort(even, {}, [](const candidate& c) { return c.expected.cost; });

    std::vector<cut> cuts;
    if (kernel_.function->split && dimensions.size() > 1) {
      cuts.push_back(even_cut(dimensions));
    } else if (std::optional<cut> wanted = cut_in_demand(dimensions, even.front())) {
      cuts.push_back(std::move(*wanted));
    } else if (std::optional<cut> following = better_following(dimensions, even.front().expected)) {
      cuts.push_back(std::move(*following));
    }
    for (candidate& next : even) cuts.push_back(std::move(next.parts));
    return cuts;
  }

  [[nodiscard]] bool is_minor() const { return is_minor_; }

  /// A minor launch follows one of its largest buffers, and any other a buffer that has owners. Of
  /// their accesses, those with an owner come first, then those that write or that differ between
  /// parts, and then the largest.
  [[nodiscard]] std::optional<anchor> best_anchor() const {
    std::optional<anchor> best;
    std::tuple<bool, int, double> best_score;
    for (const buffer_use& use : uses_) {
      const buffer_state& buffer = job_[use.buffer];
      for_each_set(use, [&](const access_set& set) {
        if (!set.is_regular() || set.whole().empty()) return;
        const int64_t owned = buffer.held->count_owned(set.whole());
        if (is_minor_ ? volume(buffer.extents) < largest_buffer_ : owned == 0) return;
        const bool writes = &set == use.writes.get();
        const std::tuple score(owned > 0, writes ? 2 : static_cast<int>(varies(set)),
                               bytes(buffer, is_minor_ ? set.whole().count() : owned));
        if (best && score <= best_score) return;
        best = writes && is_minor_ && copies_from_nearby(use)
                   ? anchor{&buffer, use.needs.get(), nullptr, &set}
                   : anchor{&buffer, &set};
        best_score = score;
      });
    }
    return best;
  }

private:
  static double bytes(const buffer_state& buffer, int64_t elements) {
    return static_cast<double>(elements) * static_cast<double>(buffer.element_bytes);
  }

  /// Whether a group makes its elements from others that lie close by, as a reflecting boundary
  /// does. They then belong with those, wherever they were first set.
  [[nodiscard]] bool copies_from_nearby(const buffer_use& use) const {
    if (!use.needs || use.needs == use.writes || !use.needs->is_regular()) return false;
    group_box middle;
    for (int d = 0; d < 3; ++d) {
      const int64_t at = active_.along[d].begin + (active_.along[d].size() - 1) / 2;
      middle.along[d] = {at, at + 1};
    }
    const regions::region inputs = use.needs->of(middle) - use.writes->whole();
    const span written = use.writes->of(middle).bounds();
    return !inputs.empty() && hull(inputs.bounds(), written).size() - written.size() <
                                  largest_buffer_ / team_->size() / 8;
  }

  [[nodiscard]] bool varies(const access_set& set) const {
    return set.of({{span{0, 1}, span{0, 1}, span{0, 1}}}).count() < set.whole().count();
  }

  [[nodiscard]] double work_of(group_box groups) const {
    for (int d = 0; d < 3 && groups.cycle.period == 0; ++d) {
      span& along = groups.along[d];
      along.begin = std::max(along.begin, active_.along[d].begin);
      along.end = std::max(along.begin, std::min(along.end, active_.along[d].end));
    }
    return static_cast<double>(groups.count()) * kernel_.operations_estimate() *
           static_cast<double>(sizes_.local[0] * sizes_.local[1] * sizes_.local[2]);
  }

  [[nodiscard]] cut even_cut(const std::vector<int>& dimensions) const {
    return {team_, sizes_, ways_for(sizes_, dimensions, team_->size()), active_};
  }

  [[nodiscard]] double work_at(const cut& parts, int position) const {
    const double work = work_of(parts.cover(position, position + 1));
    const double share = team_->fraction_of(parts.worker_at(position));
    return work == 0 ? 0 : share == 0 ? HUGE_VAL : work / (share * team_->size());
  }

  /// Adds the cost of one part's data.
  void add_data(estimate& sum, worker_id worker, const group_box& part, bool is_grid) const {
    double read = 0;
    double received = 0;
    for (const buffer_use& use : uses_) {
      const buffer_state& buffer = job_[use.buffer];
      const ownership& held = *buffer.held;
      for_each_set(use, [&](const access_set& set) {
        if (!set.is_regular()) return;
        const regions::region touched = set.of(part);
        regions::region foreign = held.owned_by_others(worker, touched);
        if (&set == use.needs.get()) foreign = held.without_copy(worker, std::move(foreign), true);
        const double moved = bytes(buffer, foreign.count());
        double spanned = bytes(buffer, touched.bounds().size());
        if (part.cycle.period > 0 || (is_grid && spanned <= bytes_free_to_hold(job_)))
          spanned = bytes(buffer, touched.count());
        sum.cost += moved * cost_of_byte_moved + spanned * cost_of_byte_held;
        sum.bytes_moved += moved;
        if (&set == use.writes.get()) {
          sum.displaces = sum.displaces || moved > 0;
        } else {
          read += bytes(buffer, touched.count());
          received += moved;
        }
      });
    }
    sum.displaces = sum.displaces || received * 8 > read;
  }

  /// It stops once the cost is known to be above `to_beat`.
  [[nodiscard]] candidate assessed(cut parts, double to_beat) const {
    estimate worst;
    for (const int position : parts.samples()) {
      estimate one{work_at(parts, position)};
      add_data(one, parts.worker_at(position), parts.cover(position, position + 1),
               std::popcount(parts.dimensions()) > 1);
      worst = {std::max(worst.work, one.work), std::max(worst.cost, one.cost),
               std::max(worst.bytes_moved, one.bytes_moved), worst.displaces || one.displaces};
      if (worst.cost + worst.work > to_beat) break;
    }
    worst.cost += worst.work + cost_of_blocks(parts);
    return {std::move(parts), worst};
  }

  /// Each block of a cyclic part is a launch of its own, which costs a quarter of a message.
  [[nodiscard]] double cost_of_blocks(const cut& parts) const {
    const auto [dimension, period, end] = parts.cover(0, 1).cycle;
    const transfer_prices prices = prices_for(*team_);
    return period == 0 ? 0
                       : static_cast<double>(end) / static_cast<double>(period) * prices.message /
                             4 / prices.byte * cost_of_byte_moved;
  }

  /// Slabs are uneven, and the largest need not be among the samples.
  [[nodiscard]] double most_work_in(const cut& parts) const {
    double work = 0;
    for (int at = 0; at < parts.positions(); ++at) work = std::max(work, work_at(parts, at));
    return work;
  }

  [[nodiscard]] std::vector<cut> cuts_following(const anchor& followed,
                                                const std::vector<int>& dimensions) const {
    std::vector<cut> all;
    for (const int d : dimensions) {
      if (std::optional<cut> slabs = cut_following(followed, sizes_, d, team_->size()))
        all.push_back(*std::move(slabs));
      if (!job_.has_cycles || !may_be_cyclic(job_, request_, uses_)) continue;
      if (std::optional<cut> blocks = cyclic_cut_following(followed, sizes_, d))
        all.push_back(*std::move(blocks));
    }
    return all;
  }

  /// The accesses by which the launch should follow a demand on the buffer: its writes, or else its
  /// reads if that is all that it needs. What it makes of those is then dealt out alike, for free.
  [[nodiscard]] const access_set* following_demand(const buffer_use& use) const {
    if (use.writes) return use.writes.get();
    const bool needs_no_other = std::ranges::all_of(uses_, [&](const buffer_use& other) {
      return &other == &use ||
             ((!other.needs || other.needs->whole().empty()) && other.merges.empty());
    });
    return needs_no_other && use.merges.empty() ? use.needs.get() : nullptr;
  }

  /// One that uses a buffer where a launch that strides through it will read it.
  [[nodiscard]] std::optional<cut> cut_in_demand(const std::vector<int>& dimensions,
                                                 const candidate& even) const {
    for (const buffer_use& use : uses_) {
      const buffer_state& buffer = job_[use.buffer];
      const demand* wanted = buffer.standing_demand();
      if (wanted == nullptr || !wanted->dealt_out) continue;
      const access_set* used = following_demand(use);
      if (used == nullptr || !used->is_regular()) continue;
      const auto cost_of = [&](const cut& parts) {
        const int middle = parts.positions() / 2;
        const regions::region elsewhere =
            (used->of(parts.cover(middle, middle + 1)) & wanted->dealt_out->whole()) -
            wanted->dealt_out->of(parts.worker_at(middle));
        return bytes(buffer, elsewhere.count()) * cost_of_byte_moved + cost_of_blocks(parts);
      };
      const double to_beat = cost_of(even.parts);
      if (to_beat * 4 * team_->size() < bytes(buffer, used->whole().count())) continue;
      for (cut& parts : cuts_following({&buffer, used, wanted->dealt_out.get()}, dimensions)) {
        if (cost_of(parts) < to_beat &&
            most_work_in(parts) < most_work_in(even.parts) * most_imbalance)
          return std::move(parts);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<cut> better_following(const std::vector<int>& dimensions,
                                                    const estimate& even) const {
    if (!is_minor_ && !even.displaces) return std::nullopt;
    const std::optional<anchor> followed = best_anchor();
    if (!followed) return std::nullopt;
    const bool may_be_uneven = is_minor_ || work_ < least_work_worth_moving;
    const double limit = team_->layout().is_measured ? most_measured_imbalance : most_imbalance;
    std::optional<candidate> best;
    for (cut& parts : cuts_following(*followed, dimensions)) {
      const double work = most_work_in(parts);
      if (work == HUGE_VAL) continue;
      if (!may_be_uneven && work >= even.work * limit) continue;
      candidate next = assessed(std::move(parts), HUGE_VAL);
      next.expected.cost += work - std::exchange(next.expected.work, work);
      if (!best || next.expected.cost < best->expected.cost) best = std::move(next);
    }
    if (!best) return std::nullopt;
    if (is_minor_) return std::move(best->parts);
    if (best->expected.bytes_moved * 2 > even.bytes_moved) return std::nullopt;
    const bool pays = best->expected.cost <= even.cost * free_excess;
    if (!pays && !may_be_uneven) return std::nullopt;
    return std::move(best->parts);
  }

  const job_state& job_;
  const std::shared_ptr<const team>& team_;
  const launch_request& request_;
  const geometry& sizes_;
  const kernel_facts& kernel_;
  const std::vector<buffer_use>& uses_;
  group_box active_;
  double work_ = 0;
  int64_t largest_buffer_ = 0;
  bool is_minor_ = false;
};

} // namespace

std::vector<int> dimensions_to_cut(const job_state& job, const launch_request& request) {
  const auto& split = job[request.kernel].function->split;
  std::vector<int> dimensions;
  for (int d = 2; d >= 0; --d) {
    if (request.sizes.groups(d) > 1 && (!split || std::ranges::find(*split, d) != split->end()))
      dimensions.push_back(d);
  }
  return dimensions;
}

group_box active_groups(const launch_request& request, const std::vector<buffer_use>& uses) {
  return groups_using(request, uses, false);
}

group_box groups_to_run(const job_state& job, const launch_request& request,
                        const std::vector<buffer_use>& uses) {
  const kernel_facts& kernel = job[request.kernel];
  // With no local size, a driver may compile anew for each size of part.
  return request.sizes.has_local && kernel.is_repeatable && !kernel.has_guards()
             ? groups_using(request, uses, true)
             : group_box::whole(request.sizes);
}

bool strides_through(const job_state& job, const launch_request& request, const buffer_use& use,
                     const cut& parts) {
  if (parts.dimensions() == 0 || parts.is_cyclic() || !use.needs->is_regular() ||
      dimensions_to_cut(job, request).size() > 1)
    return false;
  const int middle = parts.positions() / 2;
  const regions::region& whole = use.needs->whole();
  const regions::region needed = use.needs->of(parts.cover(middle, middle + 1));
  return needed.bounds().size() * 4 > whole.bounds().size() * 3 &&
         needed.count() * parts.positions() * 2 < whole.count() * 3 &&
         job[use.buffer].held->agreed_stale(parts.worker_at(middle), needed).count() * 3 >
             needed.count();
}

bool may_be_cyclic(const job_state& job, const launch_request& request,
                   const std::vector<buffer_use>& uses) {
  return job.halos.allows_cyclic_cuts && !is_inspected(uses) &&
         std::ranges::none_of(job[request.kernel].function->accesses, &clauses::access::implied);
}

bool straddles_owners(const job_state& job, const launch_request& request,
                      const std::vector<buffer_use>& uses, const cut& parts) {
  if (parts.is_cyclic() || !std::has_single_bit(parts.dimensions()) ||
      !is_minor(job, request, uses))
    return false;
  return std::ranges::any_of(uses, [&](const buffer_use& use) {
    const access_set* used = use.needs ? use.needs.get() : use.writes.get();
    return use.writes && used->is_regular() &&
           std::ranges::any_of(parts.samples(), [&](int position) {
             const regions::region touched = used->of(parts.cover(position, position + 1));
             return !job[use.buffer]
                         .held->owned_by_others(parts.worker_at(position), touched)
                         .empty();
           });
  });
}

bool is_minor(const job_state& job, const launch_request& request,
              const std::vector<buffer_use>& uses) {
  return chooser(job, request, uses).is_minor();
}

std::vector<cut> ranked_cuts(const job_state& job, const launch_request& request,
                             const std::vector<buffer_use>& uses) {
  return chooser(job, request, uses).ranked();
}

worker_id worker_for_whole(const job_state& job, const launch_request& request,
                           const std::vector<buffer_use>& uses) {
  const std::optional<anchor> followed = chooser(job, request, uses).best_anchor();
  const team& workers = *job.team_for(request);
  auto chosen = static_cast<int>(
      followed ? keeper_of(*followed, group_box::whole(request.sizes)).value_or(worker_id{0})
               : worker_id{0});
  while (workers.weight(chosen, chosen + 1) == 0) chosen = (chosen + 1) % workers.size();
  return worker_id{chosen};
}

} // namespace dcl::planner
