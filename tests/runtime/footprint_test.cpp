#include <catch2/catch.hpp>

#include <functional>

#include "core/errors.hpp"
#include "runtime/planning/clauses/footprint.hpp"
#include "tests/runtime/members.hpp"
#include "tests/runtime/random_clause.hpp"

using namespace dcl;

namespace {

const kernel_description one_pointer{
    "k", 0, {{"a", passing::global_pointer, scalar_type(scalar::i32)}}, {}, {}};

std::optional<clauses::footprint> footprint_for(const shape& extents, triple items,
                                                int64_t most_cells,
                                                const std::function<void(meta&)>& body) {
  meta recorded(one_pointer, per::item);
  body(recorded);
  const clauses::launch_facts launch{recorded.finish(), {3, items}, {}, {extents}};
  return footprint_of(launch, launch.function->accesses.back(), group_box::whole(launch.sizes),
                      most_cells);
}

clauses::footprint checked_footprint(const random_clause& clause,
                                     const clauses::launch_facts& launch, const group_box& groups) {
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
  clauses::footprint found = footprint_of(launch, launch.function->accesses[0], groups).value();
  REQUIRE(members(found.elements) == touched);
  for (int d = 0; d < 3; ++d)
    REQUIRE_FALSE((shared_along[d] && (found.separate_along >> d & 1U) != 0));
  return found;
}

} // namespace

TEST_CASE("a random meta-function's region is what a walk of its items touches") {
  int with_elements = 0;
  for (unsigned seed = 0; seed < 2500; ++seed) {
    dice roll(seed);
    shape extents(roll.between(1, 3));
    for (int64_t& extent : extents) extent = roll.between(1, extents.size() == 1 ? 300 : 12);
    meta recorded(one_pointer, per::item);
    const random_clause clause(roll, recorded, extents, random_index);
    const clauses::launch_facts launch{
        recorded.finish(),
        {3, {64, 16, 8}, {roll.between(1, 2), 1, 1}, {roll.between(0, 3), 0, 0}},
        {},
        {extents}};
    group_box groups;
    for (int d = 0; d < 3; ++d) {
      const int64_t begin = roll.between(0, 3);
      groups.along[d] = {begin, begin + roll.between(1, d == 0 ? 14 : 6 - 2 * d)};
    }

    CAPTURE(seed);
    with_elements += checked_footprint(clause, launch, groups).elements.empty() ? 0 : 1;
  }
  CHECK(with_elements > 1000);
}

TEST_CASE("a random triangle's region is what a walk of its items touches") {
  int with_slants = 0;
  for (unsigned seed = 0; seed < 4500; ++seed) {
    dice roll(seed);
    shape extents(roll.among<std::size_t>({1, 2, 2, 2, 2, 3}));
    for (int64_t& extent : extents) extent = roll.between(12, extents.size() == 3 ? 16 : 48);
    meta recorded(one_pointer, per::item);
    const random_clause clause(roll, recorded, extents, linear_index);
    const clauses::launch_facts launch{recorded.finish(), {3, {64, 64, 1}}, {}, {extents}};
    group_box groups = group_box::whole(launch.sizes);
    for (int d = 0; d < 2; ++d) {
      const int64_t begin = roll.between(0, 4);
      groups.along[d] = {begin, begin + roll.between(8, 18)};
    }
    CAPTURE(seed);
    // The walk is the slow part, so most of it is spent on slants.
    const bool is_slanted =
        has_slant(footprint_of(launch, launch.function->accesses[0], groups)->elements);
    if (is_slanted || seed % 16 == 0) checked_footprint(clause, launch, groups);
    with_slants += is_slanted ? 1 : 0;
  }
  CHECK(with_slants > 150);
}

TEST_CASE("triangles take as many sections for a billion items as for ten thousand") {
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  constexpr unsigned along_y = 2;
  constexpr unsigned along_both = 3;
  std::vector<std::size_t> sections_when_small;
  for (const int64_t n : {128, 32768}) {
    std::vector<std::size_t> sections;
    const auto check = [&](const shape& extents, int64_t count, unsigned separate,
                           const std::function<void(meta&)>& body) {
      CAPTURE(n, sections.size());
      const std::optional<clauses::footprint> found = footprint_for(extents, {n, n, 1}, 30, body);
      REQUIRE(found);
      CHECK(found->elements.count() == count);
      CHECK((found->separate_along & separate) == separate);
      sections.push_back(found->elements.sections().size());
    };
    const int64_t half = n * (n + 1) / 2;
    const auto check_lower = [&](const shape& extents, int64_t count, unsigned separate,
                                 const std::function<void(meta&)>& body) {
      check(extents, count, separate, [&](meta& m) {
        if (const auto lower = m.when(x <= y)) body(m);
      });
    };
    check_lower({n, n}, half, along_both, [&](meta& m) { m.writes("a", {y, x}); });
    check_lower({n, n}, half, along_both, [&](meta& m) { m.writes("a", {x, y}); });
    check_lower({n, n}, half, along_both, [&](meta& m) { m.writes("a", {n - 1 - y, x}); });
    check_lower({n, n}, half, along_both, [&](meta& m) { m.writes("a", {y * n + x}); });
    check_lower({n, n, 3}, 3 * half, along_both, [&](meta& m) { m.writes("a", {y, x, all}); });
    check_lower({3, n, n}, 3 * half, along_both, [&](meta& m) { m.writes("a", {all, y, x}); });
    check_lower({n, 2 * n}, 2 * half, along_both, [&](meta& m) {
      m.writes("a", {y, meta::through(2 * x, 2 * x + 1)});
    });
    check_lower({4 * n, 4 * n}, 16 * half, along_both, [&](meta& m) {
      m.writes("a", {meta::until(4 * y, 4 * y + 4), meta::until(4 * x, 4 * x + 4)});
    });
    check_lower({n, n}, half + n - 1, 0, [&](meta& m) {
      m.reads("a", {y, meta::through(x - 1, x + 1)});
    });
    check_lower({n, n}, half - n, 0, [&](meta& m) {
      for (const expr& k : m.each(meta::until(0, x))) m.reads("a", {y, k});
    });
    check_lower({n, n}, half, 0, [&](meta& m) { m.reads("a", {meta::through(x, y), x}); });
    check({n, n}, half, along_y, [&](meta& m) { m.writes("a", {meta::until(y, n), y}); });
    check_lower({n}, n, 0, [&](meta& m) { m.reads("a", {x}); });
    check({n, n}, half, along_y, [&](meta& m) { m.writes("a", {y, meta::through(0, y)}); });
    check({n, n}, half, along_y, [&](meta& m) { m.writes("a", {y, meta::until(y, n)}); });
    check({n, n}, half, along_y, [&](meta& m) { m.writes("a", {meta::through(0, y), y}); });
    check({n, n}, half - n, along_y, [&](meta& m) {
      for (const expr& j : m.each(meta::until(0, y))) m.writes("a", {y, j});
    });
    check({n, n}, half, along_both, [&](meta& m) {
      if (const auto corner = m.when(x + y < n)) m.writes("a", {y, x});
    });
    check({n, n}, n / 2 * (n / 2 + 1), along_both, [&](meta& m) {
      if (const auto steep = m.when(2 * x <= y)) m.writes("a", {y, x});
    });
    check({n, n}, 5 * n - 6, along_both, [&](meta& m) {
      if (const auto band = m.when(abs(x - y) <= 2)) m.writes("a", {y, x});
    });
    if (sections_when_small.empty()) sections_when_small = sections;
    CHECK(sections == sections_when_small);
  }
}

TEST_CASE("regular patterns over a billion items take a handful of cells") {
  constexpr int64_t n = 1 << 15;
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  const auto count = [](const shape& extents, triple items,
                        const std::function<void(meta&)>& body) {
    const std::optional<clauses::footprint> found = footprint_for(extents, items, 100, body);
    REQUIRE(found);
    CHECK(found->elements.sections().size() <= 40);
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

TEST_CASE("a fault counts inside a triangle, and not outside it") {
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  const auto lower_triangle = [&](const expr& column) {
    return footprint_for({64, 64}, {64, 64, 1}, clauses::unlimited_cells, [&](meta& m) {
      if (const auto lower = m.when(x <= y)) m.reads("a", {y, column});
    });
  };
  CHECK(lower_triangle(to_integer(scalar::u32, y - x))->elements.count() == 64 * 65 / 2);
  CHECK(lower_triangle(0 / (y - x + 1))->elements.count() == 64);
  CHECK_THROWS_WITH(lower_triangle(7 / (y - x)), "division by zero in 7 / 0");
}
