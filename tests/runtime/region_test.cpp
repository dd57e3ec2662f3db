#include <catch2/catch.hpp>

#include <algorithm>

#include "runtime/regions/region_builder.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/members.hpp"

using namespace dcl;

namespace {

struct twin {
  region held;
  std::set<int64_t> plain;
};

twin random_twin(dice& roll, int depth) {
  twin made;
  if (depth == 0) {
    const int64_t begin = roll.between(-20, 60);
    made.held = span{begin, begin + roll.between(0, roll.one_in(4) ? 150 : 4)};
    for (int64_t i = begin; i < made.held.bounds().end && !made.held.empty(); ++i)
      made.plain.insert(i);
    return made;
  }
  const twin a = random_twin(roll, depth - 1);
  const int64_t choice = roll.between(0, 6);
  if (choice <= 2) {
    const int64_t stride = roll.among<int64_t>({0, 2, 3, 4, 6, 7, 12, 24, -5, 96, 31});
    const int64_t times = roll.between(1, a.plain.size() > 200 ? 3 : 20);
    const int64_t shift = roll.between(-9, 9);
    made.held = a.held.repeated(stride, times).shifted(shift);
    for (int64_t k = 0; k < times; ++k) {
      for (const int64_t i : a.plain) made.plain.insert(i + k * stride + shift);
    }
    return made;
  }
  const twin b = random_twin(roll, depth - 1);
  const auto out = std::inserter(made.plain, made.plain.end());
  if (choice <= 4) {
    made.held = a.held | b.held;
    std::ranges::set_union(a.plain, b.plain, out);
  } else if (choice == 5) {
    made.held = a.held - b.held;
    std::ranges::set_difference(a.plain, b.plain, out);
  } else {
    made.held = a.held & b.held;
    std::ranges::set_intersection(a.plain, b.plain, out);
  }
  return made;
}

} // namespace

TEST_CASE("random regions have the members that plain sets have") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    dice roll(seed);
    const twin made = random_twin(roll, 1 + static_cast<int>(seed % 5));
    const int64_t at = roll.between(-30, 300);
    const auto from = made.plain.lower_bound(at);
    CAPTURE(seed);
    REQUIRE(members(made.held) == made.plain);
    REQUIRE(made.held.count() == std::ssize(made.plain));
    REQUIRE(made.held.count_below(at) == std::distance(made.plain.begin(), from));
    REQUIRE(members(made.held.clipped({at, at + 77})) ==
            std::set(from, made.plain.lower_bound(at + 77)));
    if (from == made.plain.end()) continue;
    REQUIRE(made.held.bounds() == span{*made.plain.begin(), *made.plain.rbegin() + 1});
    REQUIRE(made.held.first_from(at) == *from);

    region_union one_by_one;
    for (const int64_t i : made.plain) one_by_one.add(span{i, i + 1});
    const region rebuilt = one_by_one.finish();
    REQUIRE(rebuilt == made.held);
    REQUIRE_FALSE(rebuilt - span{*from, *from + 1} == made.held);
  }
}

TEST_CASE("a box in a huge grid is one window, and a column one strided copy") {
  constexpr int64_t n = 100000;
  const auto cube = [](span side) { return product(product(side, side, n), side, n); };
  const region shell = cube({1, n - 1}) - cube({2, n - 2});
  CHECK(cube({1, n - 1}).windows().size() == 1);
  CHECK(shell.count() == (n - 2) * (n - 2) * (n - 2) - (n - 4) * (n - 4) * (n - 4));
  CHECK(shell.windows().size() <= 5);
  CHECK(blocks_of(product(span{0, n}, span{7, 8}, n)).size() <= 2);
}

TEST_CASE("the two colours of a huge checkerboard make one solid region") {
  constexpr int64_t n = 1 << 20;
  const auto colour = [](int64_t first) {
    const region row = region(span{0, 1}).repeated(2, n / 2);
    return (row.shifted(first) | row.shifted(n + 1 - first)).repeated(2 * n, n / 2);
  };
  CHECK_FALSE(meet(colour(0), colour(1)));
  CHECK((colour(0) | colour(1)).windows().size() == 1);
  CHECK((colour(0) | colour(1)) == region(span{0, n * n}));
}
