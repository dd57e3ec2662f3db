#include "compiler/infer/witness.hpp"

namespace dcl::infer {
namespace {

using triple = std::array<wide, 3>;

/// Evaluations, for one access by one item, and for one launch.
constexpr int most_passes = 1500;
constexpr int most_steps = 300'000;
constexpr std::size_t most_tried = 4;

class launch_trial {
public:
  launch_trial(const kernel_summary& summary, const written_function& written, launches& kernel,
               launch_case& launch)
      : summary_(summary), written_(written), kernel_(kernel), launch_(launch) {}

  void run(std::vector<witness>& found) {
    const auto fails = [&](const fact& one) { return value_of(one.condition) == 0; };
    if (launch_.site == nullptr || std::ranges::any_of(launch_.facts, fails)) return;
    triple groups{};
    for (std::size_t d = 0; d < 3; ++d) {
      const launch_dimension& along = kernel_.dimensions.at(d);
      const std::optional<wide> global = value_of(along.global_size);
      const std::optional<wide> local = value_of(along.local_size);
      const std::optional<wide> offset = value_of(along.offset);
      if (!global || !local || !offset || *local < 1 || *global < 1 || *global % *local != 0)
        return;
      std::tie(groups.at(d), local_.at(d), offset_.at(d)) =
          std::tuple(*global / *local, *local, *offset);
    }
    for (const int halves : {1, 0, 2}) {
      for (std::size_t d = 0; d < 3; ++d) group_.at(d) = (groups.at(d) - 1) * halves / 2;
      std::set<triple> corners;
      for (unsigned sides = 0; sides < 8; ++sides) {
        corners.insert({(local_[0] - 1) * (sides & 1U), (local_[1] - 1) * (sides >> 1U & 1U),
                        (local_[2] - 1) * (sides >> 2U)});
      }
      for (const triple& lane : corners) {
        for (const access& touched : summary_.accesses) try_access(touched, lane, found);
      }
    }
  }

private:
  std::optional<wide> value_of(const poly& value) {
    --steps_left_;
    return evaluate(value, [&](const atom* leaf) {
      if (!poly(leaf).is_uniform() || leaf->is == kind::address || values_.contains(leaf))
        return values_[leaf];
      return values_[leaf] = kernel_.typical(launch_, leaf, false);
    });
  }

  void become(const triple& lane) {
    for (std::size_t d = 0; d < 3; ++d) {
      const launch_dimension& along = kernel_.dimensions.at(d);
      values_[along.group_id.as_atom()] = group_.at(d);
      values_[along.local_id.as_atom()] = lane.at(d);
      values_[along.item_id.as_atom()] = offset_.at(d) + group_.at(d) * local_.at(d) + lane.at(d);
    }
  }

  bool all_hold(const std::vector<poly>& conditions) {
    return std::ranges::all_of(conditions, [&](const poly& one) { return value_of(one) == 1; });
  }

  /// Calls `visit` in each pass that is sure to be reached, up to a limit.
  void for_each_pass(int loop, int& passes_left, const std::function<void()>& visit) {
    if (loop < 0) return visit();
    const loop_summary& around = summary_.loops[loop];
    for_each_pass(around.parent, passes_left, [&] {
      wide pass = 0;
      do {
        values_[around.counter] = pass++;
        visit();
      } while (--passes_left > 0 && all_hold(around.goes_on));
      values_[around.counter].reset();
    });
  }

  void try_access(const access& touched, const triple& lane, std::vector<witness>& found) {
    if (touched.parameters.size() != 1 || steps_left_ < 0) return;
    const std::size_t p = touched.parameters[0];
    const buffer_facts& buffer = kernel_.buffers[p];
    const atom_list atoms = touched.address.atoms();
    const auto base = std::ranges::find(atoms, kind::address, &atom::is);
    const auto shares_buffer = [&](std::size_t other) {
      return kernel_.buffers[other].alias == buffer.alias;
    };
    if (base == atoms.end() || !buffer.element || buffer.extents.empty() ||
        holds_witness(found, p) || std::ranges::any_of(written_.index_buffers, shares_buffer))
      return;
    extents_.clear();
    wide volume = 1;
    for (const poly& extent : buffer.extents) {
      extents_.push_back(std::clamp<wide>(value_of(extent).value_or(0), 0, two_to(48)));
      volume = std::min(volume * extents_.back(), two_to(62));
    }
    become(lane);
    const poly offset = touched.address - *base;
    const auto size = static_cast<wide>(buffer.element->bytes);
    std::set<wide> starts;
    int passes_left = most_passes;
    for_each_pass(touched.loop, passes_left, [&] {
      const std::optional<wide> start = all_hold(touched.guards) ? value_of(offset) : std::nullopt;
      if (start && *start >= 0 && *start + touched.bytes <= volume * size) starts.insert(*start);
    });
    for (std::size_t tried = 0; tried < most_tried && !starts.empty(); ++tried) {
      const wide start = starts.extract(tried % 2 == 0 ? starts.begin() : --starts.end()).value();
      // A kernel that uses one lane of a vector need not declare the others.
      bool is_missed = true;
      for (wide at = start / size; is_missed && at * size < start + touched.bytes; ++at)
        is_missed = !may_be_declared(touched, lane, at);
      if (is_missed) return found.push_back(describe(touched, lane, start / size));
    }
  }

  static bool holds_witness(const std::vector<witness>& found, std::size_t parameter) {
    return std::ranges::find(found, parameter, &witness::parameter) != found.end();
  }

  [[nodiscard]] witness describe(const access& touched, const triple& lane, wide flat) const {
    witness made{&touched, touched.parameters[0], launch_.site->where, {}, {}};
    for (std::size_t d = 0; d < kernel_.dimension_count; ++d)
      made.item.push_back(
          static_cast<std::int64_t>(offset_.at(d) + group_.at(d) * local_.at(d) + lane.at(d)));
    for (std::size_t d = extents_.size(); d-- > 0; flat /= extents_[d])
      made.element.insert(made.element.begin(), static_cast<std::int64_t>(flat % extents_[d]));
    return made;
  }

  bool may_be_declared(const access& touched, const triple& own_lane, wide flat) {
    const auto by_lane = [&](const triple& lane) {
      become(lane);
      return std::ranges::any_of(written_.clauses, [&](const written_clause& one) {
        return kernel_.buffers[one.parameter].alias ==
                   kernel_.buffers[touched.parameters[0]].alias &&
               (one.changes() || touched.does == access::act::load) && may_name(one, 0, flat);
      });
    };
    if (by_lane(own_lane)) return true;
    for (wide i = 0; written_.unit == per::item && i < local_[0] * local_[1] * local_[2]; ++i) {
      if (steps_left_ < 0 ||
          by_lane({i % local_[0], i / local_[0] % local_[1], i / local_[0] / local_[1]}))
        return true;
    }
    return false;
  }

  std::optional<triple> ends_of(const index_range& range) {
    const std::optional<wide> first = value_of(*range.first);
    const std::optional<wide> last = value_of(*range.last);
    const std::optional<wide> step = value_of(range.step);
    if (!first || !last || !step || *step == 0 || steps_left_ < 0) return std::nullopt;
    return triple{*first, floor_divide(*last - *first, *step) + 1, *step};
  }

  /// True also where that cannot be told.
  bool may_name(const written_clause& one, std::size_t depth, wide flat) {
    if (depth == one.enclosures.size()) return may_hold(one, flat);
    if (const poly* condition = std::get_if<poly>(&one.enclosures[depth]))
      return value_of(*condition) != 0 && may_name(one, depth + 1, flat);
    const auto& [variable, over] = std::get<clause_loop>(one.enclosures[depth]);
    const std::optional<triple> ends = ends_of(over);
    if (!ends) return true;
    const auto [first, count, step] = *ends;
    for (wide i = 0; i < count; ++i) {
      values_[variable] = first + i * step;
      if (--steps_left_ < 0 || may_name(one, depth + 1, flat)) return true;
    }
    return false;
  }

  bool may_hold(const written_clause& one, wide flat) {
    std::vector<wide> extents = extents_;
    for (; extents.size() > one.indices.size(); extents.pop_back()) extents[0] *= extents.back();
    if (extents.size() != one.indices.size()) return true;
    for (std::size_t d = extents.size(); d-- > 0; flat /= extents[d]) {
      const index_range& range = one.indices[d];
      const std::optional<triple> ends = range.first ? ends_of(range) : std::nullopt;
      if (!ends) continue;
      const auto [first, count, step] = *ends;
      wide distance = (flat % extents[d] - first) * (step < 0 ? -1 : 1);
      if (range.wraps && magnitude(step) != 1) continue;
      if (range.wraps) distance -= floor_divide(distance, extents[d]) * extents[d];
      if (distance < 0 || distance % step != 0 || distance / magnitude(step) >= count) return false;
    }
    return true;
  }

  const kernel_summary& summary_;
  const written_function& written_;
  launches& kernel_;
  launch_case& launch_;
  std::map<const atom*, std::optional<wide>> values_;
  triple local_{}, offset_{}, group_{};
  /// Of the buffer that is being tried.
  std::vector<wide> extents_;
  int steps_left_ = most_steps;
};

} // namespace

std::vector<witness> find_witnesses(const kernel_summary& summary, const written_function& written,
                                    launches& kernel) {
  std::vector<witness> found;
  for (launch_case& launch : kernel.cases)
    launch_trial(summary, written, kernel, launch).run(found);
  return found;
}

} // namespace dcl::infer
