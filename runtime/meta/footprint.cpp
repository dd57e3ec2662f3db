#include "runtime/meta/footprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "runtime/meta/evaluator.hpp"
#include "runtime/regions/blocks.hpp"
#include "runtime/regions/region_builder.hpp"

namespace dcl {
namespace {

/// Collects the elements of one factor, counted within its own dimensions.
class factor_walk {
public:
  factor_walk(const access& touched, const factor& walked, const shape& extents, evaluator& values,
              int64_t& cells_left)
      : access_(touched),
        factor_(walked),
        extents_(extents),
        values_(values),
        cells_left_(cells_left) {}

  /// Goes on from this enclosure. It may change the cell.
  void walk(cell& over, std::size_t stage) {
    if (--cells_left_ < 0) return;
    range_arithmetic arithmetic(over);
    try {
      for (; stage < factor_.enclosures.size(); ++stage) {
        values_.enter(over, arithmetic);
        if (walk_rows_together(over, stage) || arithmetic.needed) break;
        if (!passes(factor_.enclosures[stage], over, arithmetic)) break;
      }
      if (stage == factor_.enclosures.size()) {
        values_.enter(over, arithmetic);
        collect(over, arithmetic);
      }
    } catch (user_error& error) {
      // An implied read is listed even where `&&` or `?:` skips it. If it is not skipped, the
      // clause that uses it meets the same fault.
      if (access_.implied) return;
      if (error.where) throw;
      error.where =
          stage < factor_.enclosures.size() ? factor_.enclosures[stage].where : access_.where;
      throw;
    }
    if (arithmetic.needed) refine(over, stage, *arithmetic.needed);
  }

  region_union elements;
  /// How often an element was named. If that is the number of elements, none was named twice.
  double mentions = 0;
  std::optional<stray_index> stray;

private:
  void refine(cell& over, std::size_t stage, refinement needed) {
    const int64_t extent = over.extent[needed.axis];
    cell part = over;
    if (needed.how == refinement::kind::each) {
      if (extent > cells_left_) cells_left_ = -1;
      for (int64_t position = 0; position < extent && cells_left_ >= 0; ++position) {
        part = over;
        part.narrow(needed.axis, position, 1);
        walk(part, stage);
      }
      return;
    }
    const bool tiles = needed.how == refinement::kind::tile;
    const int64_t taken = tiles ? extent - extent % needed.size : needed.size;
    tiles ? part.tile(needed.axis, needed.size) : part.narrow(needed.axis, 0, taken);
    walk(part, stage);
    if (taken == extent) return;
    over.narrow(needed.axis, taken, extent - taken);
    walk(over, stage);
  }

  /// For `for k in first[row]..<first[row + 1]` round indices that depend only on k, it does not
  /// matter which row a k is from. The rows' ranges then join, usually into one.
  bool walk_rows_together(const cell& over, std::size_t stage) {
    const enclosure& loop = factor_.enclosures[stage];
    if (loop.condition != no_node || stage + 1 < factor_.enclosures.size() ||
        values_[loop.step].kind != node_kind::constant ||
        !(values_[loop.step].constant == number(1)) ||
        std::ranges::count(over.extent, 1) != most_axes - 1) {
      return false;
    }
    for (const access_index& index : factor_.indices) {
      for (const node_id end : {index.first, index.last}) {
        if (end != no_node && (values_[end].variables & ~(variable_set{1} << loop.variable)) != 0)
          return false;
      }
    }
    std::vector<int64_t> firsts;
    std::vector<int64_t> bounds;
    if (!values_.list_elements(loop.first, firsts) || !values_.list_elements(loop.bound, bounds) ||
        static_cast<double>(std::min(firsts.size(), bounds.size())) != over.volume()) {
      return false;
    }
    region_union joined;
    for (std::size_t row = 0; row < firsts.size(); ++row) {
      const integer end = integer(bounds[row]) + loop.includes_bound;
      if (end - firsts[row] > 0) joined.add(span{firsts[row], end.value()});
    }
    for_each_run(blocks_of(joined.finish()), [&](span run) {
      cell values_of_k(static_cast<int>(over.variables.size()));
      values_of_k.variables[loop.variable].set_slope(0, 1);
      values_of_k.narrow(0, run.begin, run.size());
      walk(values_of_k, stage + 1);
    });
    mentions = HUGE_VAL;
    return true;
  }

  /// Whether the whole cell goes inside. A loop adds its axis.
  bool passes(const enclosure& around, cell& over, range_arithmetic& arithmetic) {
    if (around.condition != no_node) return values_.truth(around.condition).value_or(false);
    const auto first = values_.integer_value(around.first);
    const auto bound = first ? values_.integer_value(around.bound) : std::nullopt;
    const auto step = bound ? values_.integer_value(around.step) : std::nullopt;
    if (!first || !bound || !step) return false;
    if (!step->is_constant()) return arithmetic.visit_each(step->axes), false;
    if (step->constant == 0) {
      throw input_error(
          fmt::format("the range from {} to {} has step 0", first->constant, bound->constant));
    }
    auto reach = step->constant > 0 ? arithmetic.apply(operation::subtract, *bound, *first)
                                    : arithmetic.apply(operation::subtract, *first, *bound);
    if (reach && !around.includes_bound) reach = arithmetic.add_scaled(*reach, -1, 1);
    if (!reach || !arithmetic.less_or_equal(0, *reach).value_or(false)) return false;
    const auto more = arithmetic.floor_quotient(*reach, abs(integer(step->constant)).value());
    if (!more) return false;
    if (!more->is_constant()) return arithmetic.visit_each(more->axes), false;

    affine variable = *first;
    if (more->constant > 0) {
      const int axis = over.free_axis();
      if (axis < 0) return arithmetic.visit_each((1U << most_axes) - 1), false;
      over.extent[axis] = (integer(more->constant) + 1).value();
      variable.set_slope(axis, step->constant);
    }
    over.variables[around.variable] = variable;
    return true;
  }

  /// Whether it is an element of an index buffer, or counts up to one.
  [[nodiscard]] bool comes_from_buffer(const access_index& index) const {
    const node& single = values_[index.first];
    if (index.last != no_node || single.kind != node_kind::variable)
      return index.last == no_node && single.kind == node_kind::element;
    return std::ranges::any_of(factor_.enclosures, [&](const enclosure& around) {
      return around.condition == no_node && around.variable == single.index &&
             values_[around.bound].kind == node_kind::element;
    });
  }

  void note_if_stray(int64_t index, int64_t extent) {
    if (!stray && (index < -1 || index >= extent))
      stray = {access_.where, access_.parameter, index, extent};
  }

  bool collect_list() {
    if (factor_.indices.size() != 1) return false;
    const access_index& index = factor_.indices.front();
    if (index.first == no_node || index.last != no_node || index.wraps ||
        !values_.list_elements(index.first, listed_))
      return false;
    const int64_t extent = extents_[factor_.first_dimension];
    for (const int64_t element : listed_) {
      element >= 0 && element < extent ? elements.add(span{element, element + 1})
                                       : note_if_stray(element, extent);
    }
    mentions = HUGE_VAL;
    return true;
  }

  /// An index's first and last value within the extent, or nothing.
  std::optional<std::pair<affine, affine>> clipped(const cell& over, const access_index& index,
                                                   int64_t extent, range_arithmetic& arithmetic) {
    if (index.first == no_node) return std::pair(affine(0), affine(extent - 1));
    auto first = values_.integer_value(index.first);
    if (first && index.wraps) first = arithmetic.floor_remainder(*first, extent);
    auto last = first && index.last != no_node ? values_.integer_value(index.last) : first;
    if (!first || !last) return std::nullopt;
    const wide_int least = over.range_of(*first).first;
    const wide_int most = over.range_of(*last).second;
    if (least >= 0 && most < extent && index.last == no_node) return std::pair(*first, *last);
    if (comes_from_buffer(index))
      note_if_stray(static_cast<int64_t>(most >= extent ? most : least), extent);
    first = arithmetic.apply(operation::max, *first, 0);
    if (!first) return std::nullopt;
    last = arithmetic.apply(operation::min, *last, extent - 1);
    if (!last || !arithmetic.less_or_equal(*first, *last).value_or(false)) return std::nullopt;
    return std::pair(*first, *last);
  }

  void collect(const cell& over, range_arithmetic& arithmetic) {
    if (collect_list() || arithmetic.needed) return;
    std::optional<affine> start = affine(0);
    std::optional<affine> more = affine(0);
    // A `*` between dimensions that share a variable: its stride and extent.
    std::vector<std::pair<int64_t, int64_t>> whole_extents;
    for (std::size_t i = 0; i < factor_.indices.size(); ++i) {
      const int64_t extent = extents_[factor_.first_dimension + i];
      const auto ends = clipped(over, factor_.indices[i], extent, arithmetic);
      if (!ends) return;
      start = arithmetic.add_scaled(ends->first, extent, *start);
      more = arithmetic.add_scaled(ends->second, -1, ends->first);
      if (!start || !more) return;
      for (auto& outer : whole_extents) outer.first *= extent;
      if (factor_.indices[i].first == no_node && i + 1 < factor_.indices.size())
        whole_extents.emplace_back(1, extent);
    }
    if (start->is_constant() && more->is_constant() && whole_extents.empty()) {
      mentions += over.volume() * static_cast<double>(more->constant + 1);
      return elements.add(span{start->constant, start->constant + more->constant + 1});
    }
    std::optional<region> found = more->is_constant()
                                      ? over.values_of(*start, more->constant + 1)
                                      : joined_runs(over, arithmetic, *start, *more);
    if (!found) return;
    double named =
        more->is_constant() ? over.volume() * static_cast<double>(more->constant + 1) : HUGE_VAL;
    for (const auto& [stride, times] : whole_extents) {
      found = found->repeated(stride, times);
      named *= static_cast<double>(times);
    }
    mentions += named;
    elements.add(std::move(*found));
  }

  /// Runs of varying length make one span if each touches its neighbour along every axis on which
  /// the length varies. The other axes repeat that span.
  static std::optional<region> joined_runs(const cell& over, range_arithmetic& arithmetic,
                                           const affine& start, const affine& more) {
    const wide_int shortest = over.range_of(more).first + 1;
    affine outer = start;
    int64_t before = 0;
    int64_t after = more.constant;
    bool joined = true;
    for_each_axis(more.axes, [&](int axis) {
      const int64_t start_slope = start.slope[axis];
      const int64_t end_slope = start_slope + more.slope[axis];
      joined = joined && std::min(std::abs(start_slope), std::abs(end_slope)) <= shortest;
      before += std::max<int64_t>(-start_slope, 0) * (over.extent[axis] - 1);
      after += std::max<int64_t>(end_slope, 0) * (over.extent[axis] - 1);
      outer.set_slope(axis, 0);
    });
    if (!joined) return arithmetic.visit_each(more.axes);
    outer.constant -= before;
    return over.values_of(outer, before + after + 1);
  }

  const access& access_;
  const factor& factor_;
  const shape& extents_;
  evaluator& values_;
  int64_t& cells_left_;
  std::vector<int64_t> listed_;
};

cell cell_of(const launch_facts& launch, const group_box& groups, variable_set used) {
  cell start(launch.function->variable_count);
  const bool per_item = launch.function->unit == per::item;
  for (int d = 0; d < id_count; ++d) {
    if ((used & (variable_set{1} << d)) == 0) continue;
    const int64_t scale = per_item ? launch.sizes.local[d] : 1;
    start.extent[d] = groups.along[d].size() * scale;
    start.variables[d] = groups.along[d].begin * scale + (per_item ? launch.sizes.offset[d] : 0);
    start.variables[d].set_slope(d, start.extent[d] > 1 ? 1 : 0);
  }
  return start;
}

} // namespace

std::optional<footprint> footprint_of(const launch_facts& launch, const access& touched,
                                      const group_box& groups, int64_t most_cells,
                                      const index_buffers& indices) {
  const shape extents = extents_for(launch.shapes[touched.parameter], touched.dimensions);
  if (groups.empty() || volume(extents) == 0) return footprint{};
  evaluator values(launch, indices);
  footprint found{region(span{0, 1})};
  // A fault counts only if no other factor shows that the clause is never reached.
  std::exception_ptr fault;
  for (const factor& part : touched.factors) {
    factor_walk walk(touched, part, extents, values, most_cells);
    cell start = cell_of(launch, groups, part.variables);
    try {
      walk.walk(start, 0);
    } catch (const user_error&) {
      if (!fault) fault = std::current_exception();
      continue;
    }
    if (most_cells < 0) return std::nullopt;
    const region elements = walk.elements.finish();
    if (!found.stray) found.stray = walk.stray;
    if (elements.empty()) return footprint{{}, 0, walk.stray};
    if (walk.mentions == static_cast<double>(elements.count())) {
      found.separate_along |= part.variables & ((1U << id_count) - 1);
    }
    const std::size_t end = part.first_dimension + part.indices.size();
    found.elements = product(found.elements, elements,
                             volume(extents, part.first_dimension) / volume(extents, end));
  }
  if (fault) std::rethrow_exception(fault);
  return found;
}

} // namespace dcl
