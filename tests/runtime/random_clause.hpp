// Random clauses of a meta-function, each with a plain walk to compare with.
#pragma once

#include <functional>
#include <set>

#include "runtime/planning/clauses/launch_facts.hpp"
#include "tests/runtime/dice.hpp"

namespace dcl {

/// The ids, and then the loop variables.
using point = std::vector<int64_t>;

/// An expression, and the same in plain C++.
struct term {
  expr tree;
  std::function<int64_t(const point&)> plain;
};

inline term constant(int64_t value) {
  return {value, [value](const point&) { return value; }};
}

#define BOTH(formula)                                                                             \
  term {                                                                                          \
    []([[maybe_unused]] const expr& a, const expr& b) { return formula; }(left.tree, right.tree), \
        [f = left.plain, g = right.plain](const point& at) {                                      \
          using std::abs, std::max, std::min;                                                     \
          [[maybe_unused]] const int64_t a = f(at), b = g(at);                                    \
          return static_cast<int64_t>(formula);                                                   \
        }                                                                                         \
  }

inline term random_term(dice& roll, const std::vector<expr>& variables, int depth) {
  if (depth == 0) {
    if (roll.one_in(4)) return constant(roll.between(-3, 9));
    const int64_t v = roll.between(0, std::ssize(variables) - 1);
    return {variables[v], [v](const point& at) { return at[v]; }};
  }
  const term left = random_term(roll, variables, depth - 1);
  const int64_t choice = roll.between(0, 21);
  const term right =
      choice < 12   ? random_term(roll, variables, static_cast<int>(roll.between(0, depth - 1)))
      : choice < 20 ? constant(roll.among<int64_t>({1, 2, 3, 4, 5, 8, 13, -2, -4}))
                    : constant(roll.between(0, 3));
  switch (choice) {
    case 0:
    case 1:
    case 12: return BOTH(a + b);
    case 2: return BOTH(a - b);
    case 3: return BOTH(min(a, b));
    case 4: return BOTH(max(a, b));
    case 5: return BOTH(abs(a - b));
    case 6: return BOTH(a < b);
    case 7: return BOTH(a == b || a > 5);
    case 8: return BOTH(a >= b && !b);
    case 9:
    case 13:
    case 14: return BOTH(a * b);
    case 10:
    case 15: return BOTH(a ^ b);
    case 11: return BOTH((a * 8) | (b & 7));
    case 16: return BOTH(a / b);
    case 17: return BOTH(a % b);
    case 18: return BOTH(a & b);
    case 19: return BOTH(a | b);
    case 20: return BOTH(a >> b);
    default: return BOTH(a << b);
  }
}

struct random_range {
  term first;
  term bound;
  int64_t step = 1;
  bool includes_bound = true;
  bool is_single = false;
  bool is_whole = false;
  bool wraps = false;

  [[nodiscard]] meta_index tree() const {
    if (is_whole) return all;
    meta_index made = is_single        ? first.tree
                      : includes_bound ? meta::through(first.tree, bound.tree)
                                       : meta::until(first.tree, bound.tree);
    if (!is_single && step != 1) made = made.by(step);
    return wraps ? meta::wrap(made) : made;
  }

  [[nodiscard]] std::vector<int64_t> values(const point& at, int64_t extent) const {
    std::vector<int64_t> list;
    const int64_t start = is_whole ? 0 : first.plain(at);
    const int64_t by = is_whole || is_single ? 1 : step;
    const int64_t end = is_whole    ? extent
                        : is_single ? start + 1
                                    : bound.plain(at) + (includes_bound ? (by > 0 ? 1 : -1) : 0);
    for (int64_t i = start; by > 0 ? i < end : i > end; i += by)
      list.push_back(wraps ? (i % extent + extent) % extent : i);
    return list;
  }
};

inline random_range random_index(dice& roll, const std::vector<expr>& variables, bool for_loop) {
  // Indices that use different variables are evaluated apart, so make that common.
  const term left =
      random_term(roll, variables, static_cast<int>(roll.between(0, for_loop ? 1 : 3)));
  const int64_t step = roll.among<int64_t>({1, 1, 1, 2, 3, -1, -2});
  const term right =
      roll.one_in(3) ? random_term(roll, variables, 0) : constant(roll.between(-1, 4) * step);
  return {left,
          BOTH(a + b),
          step,
          roll.one_in(2),
          roll.one_in(2),
          !for_loop && roll.one_in(10),
          !for_loop && roll.one_in(5)};
}

/// Most often a variable, and otherwise a small multiple or a sum, near the range of the ids.
inline term linear_term(dice& roll, const std::vector<expr>& variables) {
  if (roll.one_in(3)) {
    const term left = linear_term(roll, variables);
    const term right =
        roll.one_in(4) ? linear_term(roll, variables) : constant(roll.between(-3, 24));
    return roll.one_in(3) ? BOTH(b - a) : BOTH(a + b);
  }
  // The third id is left out, so that two indices often share a variable.
  const int64_t pick = roll.between(0, std::ssize(variables) - 2);
  const int64_t v = pick < 2 ? pick : pick + 1;
  const term left{variables[v], [v](const point& at) { return at[v]; }};
  const term right = constant(roll.among<int64_t>({2, 3}));
  return roll.one_in(8) ? BOTH(a * b) : roll.one_in(20) ? BOTH(a / b) : left;
}

/// The conditions, loops and indices of triangles, trapezoids and bands.
inline random_range linear_index(dice& roll, const std::vector<expr>& variables, bool for_loop) {
  const term left = roll.one_in(4) ? constant(roll.between(-1, 30)) : linear_term(roll, variables);
  const term right = linear_term(roll, variables);
  const bool is_single = !roll.one_in(for_loop ? 2 : 4);
  if (!for_loop && is_single) return {right, right, 1, true, true, roll.one_in(20)};
  if (is_single) {
    const term condition = roll.one_in(8)   ? BOTH(a != b)
                           : roll.one_in(8) ? BOTH(a == b)
                                            : BOTH(a <= b);
    return {condition, condition, 1, true, true};
  }
  const int64_t step = roll.among<int64_t>({1, 1, 1, 1, 1, -1, 2});
  if (roll.one_in(4)) return {right, BOTH(b + 1), 1, true};
  return roll.one_in(2) ? random_range{left, right, step, roll.one_in(2)}
                        : random_range{right, left, step, roll.one_in(2)};
}

/// One clause inside some conditions and loops, with a walk of it that visits every point.
class random_clause {
public:
  /// Where it is for a loop, a single index stands for a condition.
  using index_maker = random_range (*)(dice&, const std::vector<expr>& variables, bool for_loop);

  random_clause(dice& roll, meta& recorded, shape extents, index_maker make_index)
      : extents_(std::move(extents)), make_index_(make_index) {
    nest(roll, recorded, {meta::id(0), meta::id(1), meta::id(2)},
         static_cast<int>(roll.between(0, 2)));
  }

  void walk(point at, std::set<int64_t>& touched, std::size_t depth = 0) const {
    if (depth == around_.size()) return touch(at, 0, 0, touched);
    if (around_[depth].is_single) {
      if (around_[depth].first.plain(at) != 0) walk(at, touched, depth + 1);
      return;
    }
    const std::vector<int64_t> values = around_[depth].values(at, 1);
    at.push_back(0);
    for (const int64_t value : values) {
      at.back() = value;
      walk(at, touched, depth + 1);
    }
  }

private:
  void nest(dice& roll, meta& recorded, std::vector<expr> variables, int depth) {
    if (depth > 0) {
      random_range& next = around_.emplace_back(make_index_(roll, variables, true));
      const meta::scope open =
          next.is_single ? recorded.when(next.first.tree) : recorded.each(next.tree());
      if (!next.is_single) variables.push_back(*open.begin());
      return nest(roll, recorded, variables, depth - 1);
    }
    for (std::size_t d = 0; d < extents_.size(); ++d)
      indices_.push_back(make_index_(roll, variables, false));
    if (extents_.size() == 1) recorded.writes("a", {indices_[0].tree()});
    if (extents_.size() == 2) recorded.writes("a", {indices_[0].tree(), indices_[1].tree()});
    if (extents_.size() == 3)
      recorded.writes("a", {indices_[0].tree(), indices_[1].tree(), indices_[2].tree()});
  }

  void touch(const point& at, std::size_t d, int64_t flat, std::set<int64_t>& touched) const {
    if (d == extents_.size()) return static_cast<void>(touched.insert(flat));
    for (const int64_t i : indices_[d].values(at, extents_[d])) {
      if (i >= 0 && i < extents_[d]) touch(at, d + 1, flat * extents_[d] + i, touched);
    }
  }

  shape extents_;
  index_maker make_index_;
  std::vector<random_range> around_;
  std::vector<random_range> indices_;
};

#undef BOTH

} // namespace dcl
