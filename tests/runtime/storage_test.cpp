// Layouts, against the bytes that they must hold, taken one by one.
#include <catch2/catch.hpp>
#include <set>

#include "runtime/planning/planner/storage_sizing.hpp"
#include "runtime/planning/regions/blocks.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/one_rank.hpp"

namespace dcl::testing {
namespace {

/// The same stretch of each plane, taken round the plane's end, with a ragged halo.
regions::region planes(dice& roll, int64_t count, int64_t plane, int64_t share) {
  const int64_t first = roll.among<int64_t>({0, plane - share, roll.between(0, plane - share)});
  const int64_t halo = roll.between(0, share / 8);
  regions::region all;
  for (int64_t p = 0; p < count; ++p) {
    const regions::region own =
        span{first - halo * roll.between(0, 1), first + share + halo * roll.between(0, 1)};
    all |= (own | own.shifted(plane) | own.shifted(-plane)).clipped({0, plane}).shifted(p * plane);
  }
  return all;
}

void require_sound(const planner::held_layout& layout, const regions::region& elements,
                   int64_t element_bytes) {
  int64_t reached = 0;
  bool is_sound = true;
  regions::for_each_run(blocks_of(elements), [&](span run) {
    const int64_t begin = layout.stored_offset_of(run.begin * element_bytes);
    const int64_t last = layout.stored_offset_of(run.end * element_bytes - 1);
    is_sound = is_sound && begin >= reached && last - begin == run.size() * element_bytes - 1 &&
               (begin - run.begin * element_bytes) % 128 == 0;
    reached = last + 1;
  });
  REQUIRE(is_sound);
  REQUIRE(reached <= layout.folded.value().last_offset);
  REQUIRE(layout.folded.value().last_offset + widest_folded_access <= layout.bytes);
}

} // namespace

TEST_CASE("a mapped layout counts each page that a run touches, once") {
  constexpr int64_t page = 64;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    planner::byte_runs runs;
    std::set<int64_t> touched;
    for (int64_t at = roll.between(0, 200); runs.size() < 6;
         at = runs.back().end + roll.between(1, 200)) {
      runs.push_back({at, at + roll.between(1, 150)});
      for (int64_t byte = at; byte < runs.back().end; ++byte) touched.insert(byte / page);
    }
    REQUIRE(planner::mapped_layout(runs, page).bytes == page * std::ssize(touched));
  }
}

TEST_CASE("planes and rings of any size fold to their bands") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const int64_t count = roll.between(2, 30);
    const int64_t plane = roll.between(4000, roll.among<int64_t>({10'000, 1 << 24, 1LL << 36}));
    const int64_t share = plane / roll.among({2, 3, 8, 100});
    const auto element_bytes = roll.among<int64_t>({1, 4, 12, 16});
    const regions::region elements = planes(roll, count, plane, share);
    const auto layout =
        planner::folded_layout(runs_over(elements, element_bytes, planner::compaction::folds));
    REQUIRE(layout);
    require_sound(layout.value(), elements, element_bytes);
    REQUIRE(layout.value().bytes <= (count + 1) * (share * element_bytes * 5 / 4 + 512));
  }
}

TEST_CASE("columns of many rows fold") {
  const regions::region columns = regions::region(span{3000, 4001}).repeated(8191, 100'000);
  const planner::held_layout layout =
      planner::folded_layout(runs_over(columns, 4, planner::compaction::folds)).value();
  require_sound(layout, columns, 4);
  CHECK(layout.bytes < 100'000 * (4004 + 128));
}

TEST_CASE("runs with no order fold soundly or not at all") {
  int folded = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    regions::region elements;
    for (int64_t i = roll.between(2, 6); i > 0; --i) {
      elements |= regions::region(span{0, roll.between(1, 300)})
                      .repeated(roll.between(1, 3000), roll.between(1, 5))
                      .shifted(roll.between(0, 20'000));
    }
    const auto layout = planner::folded_layout(runs_over(elements, 4, planner::compaction::folds));
    if (layout) require_sound(*layout, elements, 4);
    folded += layout ? 1 : 0;
  }
  CHECK(folded > 500);
}

TEST_CASE("gaps are left out only where that saves much, and never of a grid that fits") {
  const auto held = [](int64_t n, std::initializer_list<int> split, int64_t limit) {
    one_rank me(5, 16, n);
    const auto planned = me.launch(me.stencil(1, split), me.u, me.v, {n, n, 1});
    planner::storage_sizing sizing({limit, INT64_MAX, planner::compaction::folds}, 0);
    for (int i = 0; i < 2; ++i) sizing.add_buffer(4, n * n);
    sizing.expect(*planned);
    sizing.widen(*planned);
    CHECK(sizing.holds(*planned));
    return static_cast<double>(sizing.layout_of(me.v).bytes) / static_cast<double>(4 * n * n);
  };
  CHECK(held(8192, {0}, INT64_MAX) == Approx(1.0 / 16).epsilon(0.07));
  CHECK(held(1024, {0}, INT64_MAX) == Approx(1).epsilon(0.01));
  CHECK(held(8192, {0, 1}, INT64_MAX) == Approx(1.0 / 4).epsilon(0.01));
  CHECK(held(8192, {0, 1}, 1 << 25) == Approx(1.0 / 16).epsilon(0.02));
}

} // namespace dcl::testing
