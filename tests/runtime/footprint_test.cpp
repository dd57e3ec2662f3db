#include <catch2/catch.hpp>

#include <functional>

#include "core/errors.hpp"
#include "runtime/meta/footprint.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/members.hpp"

using namespace dcl;

namespace {

const kernel_description one_pointer{
    "k", 0, {{"a", passing::global_pointer, scalar_type(scalar::i32)}}, {}, {}};

/// The ids, and then the loop variables.
using point = std::vector<int64_t>;

/// An expression, and the same in plain C++.
struct term {
  expr tree;
  std::function<int64_t(const point&)> plain;
};

term constant(int64_t value) {
  return {value, [value](const point&) { return value; }};
}

#define BOTH(formula)                                                            \
  term {                                                                         \
    [](const expr& a, const expr& b) { return formula; }(left.tree, right.tree), \
        [f = left.plain, g = right.plain](const point& at) {                     \
          using std::abs, std::max, std::min;                                    \
          [[maybe_unused]] const int64_t a = f(at), b = g(at);                   \
          return static_cast<int64_t>(formula);                                  \
        }                                                                        \
  }

term random_term(dice& roll, const std::vector<expr>& variables, int depth) {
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

random_range random_index(dice& roll, const std::vector<expr>& variables, bool for_loop) {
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
          !for_loop && roll.one_in(2),
          !for_loop && roll.one_in(10),
          !for_loop && roll.one_in(5)};
}

/// One clause inside some conditions and loops, with a walk of it that visits every point.
class random_clause {
public:
  random_clause(dice& roll, meta& recorded, shape extents) : extents_(std::move(extents)) {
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
      random_range& next = around_.emplace_back(random_index(roll, variables, true));
      next.is_single = roll.one_in(2);
      const meta::scope open =
          next.is_single ? recorded.when(next.first.tree) : recorded.each(next.tree());
      if (!next.is_single) variables.push_back(*open.begin());
      return nest(roll, recorded, variables, depth - 1);
    }
    for (std::size_t d = 0; d < extents_.size(); ++d)
      indices_.push_back(random_index(roll, variables, false));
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
  std::vector<random_range> around_;
  std::vector<random_range> indices_;
};

std::optional<footprint> footprint_for(const shape& extents, triple items, int64_t most_cells,
                                       const std::function<void(meta&)>& body) {
  meta recorded(one_pointer, per::item);
  body(recorded);
  const launch_facts launch{recorded.finish(), {3, items}, {}, {extents}};
  return footprint_of(launch, launch.function->accesses.back(), group_box::whole(launch.sizes),
                      most_cells);
}

} // namespace

TEST_CASE("a random meta-function's region is what a walk of its items touches") {
  int with_elements = 0;
  for (unsigned seed = 0; seed < 2500; ++seed) {
    dice roll(seed);
    shape extents(roll.between(1, 3));
    for (int64_t& extent : extents) extent = roll.between(1, extents.size() == 1 ? 300 : 12);
    meta recorded(one_pointer, per::item);
    const random_clause clause(roll, recorded, extents);
    const launch_facts launch{
        recorded.finish(),
        {3, {64, 16, 8}, {roll.between(1, 2), 1, 1}, {roll.between(0, 3), 0, 0}},
        {},
        {extents}};
    group_box groups;
    for (int d = 0; d < 3; ++d) {
      const int64_t begin = roll.between(0, 3);
      groups.along[d] = {begin, begin + roll.between(1, d == 0 ? 14 : 6 - 2 * d)};
    }

    std::set<int64_t> touched;
    std::array<bool, 3> shared_along{};
    std::map<int64_t, triple> first_toucher;
    const geometry& sizes = launch.sizes;
    for (int64_t z = groups.along[2].begin; z < groups.along[2].end; ++z) {
      for (int64_t y = groups.along[1].begin; y < groups.along[1].end; ++y) {
        for (int64_t x = groups.along[0].begin * sizes.local[0];
             x < groups.along[0].end * sizes.local[0]; ++x) {
          std::set<int64_t> own;
          clause.walk({x + sizes.offset[0], y, z}, own);
          for (const int64_t element : own) {
            const triple item{x, y, z};
            const triple other = first_toucher.try_emplace(element, item).first->second;
            for (int d = 0; d < 3; ++d) shared_along[d] = shared_along[d] || other[d] != item[d];
          }
          touched.merge(own);
        }
      }
    }
    const footprint found = footprint_of(launch, launch.function->accesses[0], groups).value();
    CAPTURE(seed);
    REQUIRE(members(found.elements) == touched);
    for (int d = 0; d < 3; ++d)
      REQUIRE_FALSE((shared_along[d] && (found.separate_along >> d & 1U) != 0));
    with_elements += touched.empty() ? 0 : 1;
  }
  CHECK(with_elements > 1000);
}

TEST_CASE("regular patterns over a billion items take a handful of cells") {
  constexpr int64_t n = 1 << 15;
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  const auto count = [](const shape& extents, triple items,
                        const std::function<void(meta&)>& body) {
    const std::optional<footprint> found = footprint_for(extents, items, 100, body);
    REQUIRE(found);
    CHECK(found->elements.windows().size() <= 40);
    return found->elements.count();
  };
  SECTION("a periodic stencil") {
    CHECK(count({n, n}, {n, n / 2, 1}, [&](meta& m) {
            m.reads("a", {meta::wrap(meta::through(y - 1, y + 1)), meta::wrap(x - 1)});
          }) == (n / 2 + 2) * n);
  }
  SECTION("a butterfly") {
    for (const int64_t j : {int64_t{1}, int64_t{1024}, n * n / 2}) {
      CHECK(count({n * n}, {n * n, 1, 1}, [&](meta& m) {
              if (const auto lower = m.when((x ^ j) > x)) m.writes("a", {x ^ j});
            }) == n * n / 2);
    }
  }
  SECTION("a flat index into a pitched array") {
    CHECK(count({n * (n + 13)}, {n * n, 1, 1},
                [&](meta& m) { m.writes("a", {x / n * (n + 13) + x % n}); }) == n * n);
  }
  SECTION("an anti-diagonal") {
    CHECK(count({n * 64, n * 64}, {n * n, 1, 1}, [&](meta& m) {
            m.writes("a", {x, n * 64 - x});
          }) == n * 64 - 1);
  }
  SECTION("planes of a structure of arrays") {
    CHECK(count({19 * n * n}, {n, n / 4, 1}, [&](meta& m) {
            for (const expr& q : m.each(meta::until(0, 19))) m.writes("a", {q * n * n + y * n + x});
          }) == 19 * n * n / 4);
  }
  SECTION("one colour of a checkerboard") {
    CHECK(count({n, n}, {n, n, 1}, [&](meta& m) {
            if (const auto red = m.when((x + y) % 2 == 0)) m.writes("a", {y, x});
          }) == n * n / 2);
  }
  SECTION("every prefix") {
    CHECK(count({n * n}, {n * n / 2, 1, 1},
                [&](meta& m) { m.reads("a", {meta::through(0, x)}); }) == n * n / 2);
  }
}

TEST_CASE("a fault in a meta-function is reported with its values and its place") {
  const expr x = meta::id(0);
  const auto fault = [](const std::function<void(meta&)>& body) -> std::string {
    try {
      footprint_for({100}, {1 << 30, 1, 1}, 1000, body);
    } catch (const input_error& error) {
      return std::to_string(error.where.value().line) + ": " + error.what();
    }
    return "none";
  };
  CHECK(fault([&](meta& m) { m.at(7, 1).reads("a", {(x + 5) / 0}); }) ==
        "7: division by zero in 5 / 0");
  CHECK(fault([&](meta& m) { m.at(8, 1).reads("a", {x * (int64_t{1} << 40)}); }) ==
        "8: 8388608 * 1099511627776 overflows a 64-bit integer");
  CHECK(fault([&](meta& m) { m.at(9, 1).reads("a", {meta::through(2, 4).by(0)}); }) ==
        "9: the range from 2 to 4 has step 0");
  CHECK(fault([&](meta& m) {
          if (const auto never = m.when(meta::id(1) > 0)) m.reads("a", {x / 0});
        }) == "none");
}
