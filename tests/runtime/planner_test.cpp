#include <catch2/catch.hpp>
#include <span>

#include "runtime/planning/planner/capacity.hpp"
#include "runtime/planning/planner/overlap.hpp"
#include "runtime/planning/planner/planner.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/members.hpp"
#include "tests/runtime/one_rank.hpp"

using namespace dcl;
using namespace dcl::testing;

namespace {

/// The device of a job with one worker, on which every index buffer has the same values.
class lone_device final : public planner::inspection {
public:
  std::vector<int32_t> values;
  int summaries = 0;
  int walks = 0;
  std::vector<std::string> warnings;

private:
  clauses::value_bounds extremes(const std::shared_ptr<const planner::step>& /*bring*/,
                                 buffer_id /*buffer*/) override {
    ++summaries;
    return {std::ranges::min(values), std::ranges::max(values)};
  }
  std::vector<clauses::index_contents> read_indices(
      const std::shared_ptr<const planner::step>& /*bring*/, buffer_id /*buffer*/,
      const std::vector<regions::region>& /*wanted*/) override {
    ++walks;
    const auto bytes = std::as_bytes(std::span(values));
    return {{scalar::i32, {0, std::ssize(values)}, {bytes.begin(), bytes.end()}}};
  }
  std::vector<index_list> deliver(const std::vector<index_list>& lists) override { return lists; }
  std::vector<index_list> publish(const std::vector<index_list>& lists) override { return lists; }
  void warn(spec_location /*where*/, const std::string& text) override { warnings.push_back(text); }
};

} // namespace

TEST_CASE("rank 517 of 4096 exchanges one row with each neighbour, and holds its share and halo") {
  one_rank me(517, 4096, 65536);
  const auto last = me.iterate(me.stencil(1, {1}), 3);
  const planner::task& own = last->tasks[0];
  const int64_t first = 517 * 16;
  CHECK(by_peer(own.inputs.receives) ==
        std::map<int, regions::region>{{516, me.rows(first - 1, first)},
                                       {518, me.rows(first + 16, first + 17)}});
  CHECK(by_peer(own.inputs.sends) ==
        std::map<int, regions::region>{{516, me.rows(first, first + 1)},
                                       {518, me.rows(first + 15, first + 16)}});
  CHECK(own.spans[0].elements == me.rows(first - 1, first + 17).bounds());
  CHECK(own.spans[1].elements == me.rows(first, first + 16).bounds());
}

TEST_CASE("a five-point stencil on a grid of parts is not sent its corners") {
  one_rank me(4, 9, 90);
  const auto last = me.iterate(me.stencil(1, {0, 1}), 2);
  std::map<int, int64_t> counts;
  for (const auto& [peer, elements] : by_peer(last->tasks[0].inputs.receives))
    counts[peer] = elements.count();
  CHECK(counts == std::map<int, int64_t>{{1, 30}, {3, 30}, {5, 30}, {7, 30}});
}

TEST_CASE("a halo deeper than the neighbour's share comes straight from each holder") {
  one_rank me(0, 8, 16);
  CHECK(by_peer(me.iterate(me.stencil(5, {1}), 2)->tasks[0].inputs.receives) ==
        std::map<int, regions::region>{{1, me.rows(2, 4)}, {2, me.rows(4, 6)}, {3, me.rows(6, 7)}});
}

TEST_CASE("what a worker already holds is not sent again") {
  one_rank me(1, 4, 64);
  const kernel_id stencil = me.stencil();
  me.iterate(stencil, 1);
  CHECK(received(*me.launch(stencil, me.u, me.v, {64, 64, 1})) == 128);
  CHECK(me.launch(stencil, me.u, me.v, {64, 64, 1})->tasks[0].inputs.empty());
}

TEST_CASE("a loop is planned until it is steady, and then replayed") {
  one_rank me(1, 4, 64);
  me.iterate(me.stencil(), 100000);
  CHECK(me.plans.launches_planned() <= 5);
}

TEST_CASE("a probe that moves on each step does not stop the loop around it from being replayed") {
  one_rank me(1, 4, 4096);
  const kernel_id stencil = me.stencil();
  const kernel_id probe = me.kernel([](meta& m) {
    m.reads("src", {5, 5});
    m.overwrites("dst", {m.argument("k")});
  });
  const buffer_id series = me.plans.add_buffer({1000}, 4);
  for (int i = 0; i < 1000; ++i) {
    me.iterate(stencil, 1);
    me.launch(probe, me.u, series, {1, 1, 1}, i);
  }
  CHECK(me.plans.launches_planned() <= 1000 + 10);
}

TEST_CASE("parts follow the workers' weights") {
  one_rank me(1, {1, 6, 1}, 80);
  CHECK(me.iterate(me.stencil(), 1)->tasks[0].part.along[1] == span{10, 70});
}

TEST_CASE("the dimension that is cut is the one that counts rows, whichever id that is") {
  one_rank me(1, 4, 64);
  const auto last = me.iterate(me.kernel([](meta& m) { m.writes("dst", {x, y}); }), 1);
  CHECK(last->tasks[0].part == group_box{{span{16, 32}, span{0, 64}, span{0, 1}}});
}

TEST_CASE("a cut that makes two parts write one element is not used") {
  one_rank me(1, 4, 64);
  CHECK(me.iterate(me.kernel([](meta& m) { m.writes("dst", {0, x}); }), 1)->cut_dimensions <= 1);
  const auto whole = me.iterate(me.kernel([](meta& m) {
    m.writes("dst", {meta::through(y, y + 1), meta::through(x, x + 1)});
  }),
                                1);
  CHECK(whole->cut_dimensions == 0);
  CHECK(whole->uncut_reason == "two parts would write dst[16, 0]");
}

TEST_CASE("a launch on a boundary row runs where that row is, and widens nobody's span") {
  for (const int worker : {0, 3}) {
    one_rank me(worker, 4, 4096);
    const kernel_id boundary = me.kernel([](meta& m) { m.writes("dst", {0, x}); });
    for (int i = 0; i < 2; ++i) {
      const auto planned = me.launch(boundary, me.v, me.u, {4096, 1, 1});
      CHECK(planned->tasks[0].part.count() == (worker == 0 ? 4096 : 0));
      CHECK(planned->tasks[0].inputs.empty());
      me.iterate(me.stencil(), 2);
    }
  }
}

TEST_CASE("a shrinking launch stays balanced, and moves little of its matrix") {
  constexpr int64_t n = 2048;
  constexpr int64_t tile = 16;
  one_rank me(5, 8, n);
  const kernel_id update = me.kernel([](meta& m) {
    const expr k = m.argument("k");
    m.writes("dst", {k + y, k + x});
  });
  int64_t moved = 0;
  int64_t steps_that_move = 0;
  for (int64_t k = 0; k < n / 2; k += tile) {
    const auto planned = me.launch(update, me.u, me.u, {n - k, n - k, 1}, k);
    moved += received(*planned);
    steps_that_move += received(*planned) > 0 ? 1 : 0;
    CHECK(planned->tasks[0].part.count() <= (n - k) * (n - k) / 8 * 5 / 4);
  }
  CHECK(moved < 2 * n * n / 8);
  CHECK(steps_that_move < n / 2 / tile / 2);
}

TEST_CASE("a panel of a shrinking matrix is worked on where its rows are") {
  constexpr int64_t n = 2048;
  constexpr int64_t tile = 16;
  one_rank me(5, 8, n);
  const kernel_id panel = me.kernel([](meta& m) {
    const expr k = m.argument("k");
    m.reads("dst", {k, k});
    m.writes("dst", {k + tile + y, k + x});
  });
  me.launch(me.kernel([](meta& m) { m.overwrites("dst", {y, x}); }), me.u, me.u, {n, n, 1});
  for (int64_t k = 0; k < 4 * tile; k += tile) {
    const auto planned = me.launch(panel, me.u, me.u, {4 * tile, n - k - tile, 1}, k);
    CHECK(by_peer(planned->tasks[0].inputs.receives) ==
          std::map<int, regions::region>{{0, span{k * n + k, k * n + k + 1}}});
  }
}

TEST_CASE("a random box's elements are those that the full evaluation gives") {
  const kernel_description described{"k", 0, {{"a", passing::global_pointer, {}}}, {}, {}};
  int boxes = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    dice roll(seed);
    const auto index = [&]() -> meta_index {
      const expr first =
          meta::id(roll.between(0, 2)) * roll.among<int64_t>({0, 1, 1, 1, -1, 2, -3}) +
          roll.between(-4, 12);
      const expr bound = first + roll.between(0, 4);
      switch (roll.between(0, 8)) {
        case 0: return all;
        case 1: return meta::wrap(first);
        case 2: return meta::through(first, bound).by(2);
        case 3: return meta::through(0, bound);
        case 4:
        case 5: return meta::until(first, bound);
        case 6: return meta::through(first, bound);
        default: return first;
      }
    };
    meta recorded(described, roll.one_in(3) ? per::group : per::item);
    roll.one_in(3) ? recorded.reads("a", {index(), index(), index()})
                   : recorded.reads("a", {index(), index()});
    geometry sizes{.dimensions = 3, .has_local = true};
    group_box part;
    for (int d = 0; d < 3; ++d) {
      sizes.local[d] = roll.between(1, 3);
      sizes.global[d] = sizes.local[d] * roll.between(1, 6);
      sizes.offset[d] = roll.between(0, 2);
      part.along[d].begin = roll.between(0, sizes.groups(d) - 1);
      part.along[d].end = roll.between(part.along[d].begin + 1, sizes.groups(d));
    }
    const auto function = recorded.finish();
    const auto& touched = function->accesses.front();
    shape extents(touched.dimensions);
    for (int64_t& extent : extents) extent = roll.between(1, 20);
    const clauses::launch_facts launch{function, sizes, {}, {extents}};
    const planner::access_set set(std::make_shared<clauses::launch_facts>(launch), {0},
                                  clauses::unlimited_cells);
    CAPTURE(seed);
    REQUIRE(members(set.of(part)) == members(footprint_of(launch, touched, part).value().elements));
    boxes += !set.whole().empty() && clauses::box_access::of(launch, touched) ? 1 : 0;
  }
  CHECK(boxes > 150);
}

TEST_CASE("the rows that feed a neighbour are the edges, and the rest is the interior") {
  one_rank me(1, 4, 64);
  const kernel_id stencil = me.stencil(2);
  const auto current = me.iterate(stencil, 2);
  const auto next = me.iterate(stencil, 1);
  const planner::part_pieces pieces =
      pieces_of(*current, current->tasks[0].part, next->tasks[0].inputs, 4);
  CHECK(pieces.interior.along[1] == span{18, 30});
  REQUIRE(pieces.edges.size() == 2);
  CHECK(pieces.edges[0].along[1] == span{16, 18});
  CHECK(pieces.edges[1].along[1] == span{30, 32});
}

TEST_CASE("the fewest workers that hold a job count its halos") {
  one_rank me(0, 1, 1000);
  const planner::launch_request diffuse{
      me.stencil(), {2, {1000, 1000, 1}}, {me.u, me.v, buffer_id::none}, {}};
  // A part starts on a multiple of 128 bytes.
  const int64_t row = 4000;
  CHECK(fewest_workers(me.plans.state(), {diffuse}, {102 * row + 127, INT64_MAX}).workers == 10);
  CHECK(fewest_workers(me.plans.state(), {diffuse}, {101 * row, INT64_MAX}).workers == 11);
  const planner::launch_request reads_all{
      me.kernel([](meta& m) { m.reads("src", {all}); }), diffuse.sizes, diffuse.buffers, {}};
  CHECK_FALSE(fewest_workers(me.plans.state(), {reads_all}, {102 * row, INT64_MAX}).workers);
}

TEST_CASE("a worker that is alone walks its indices only if their extremes leave a doubt") {
  lone_device device;
  planner::planner plans(std::make_shared<planner::team>(std::vector<int64_t>{1}), {worker_id{0}},
                         device);
  const buffer_id from = plans.add_buffer({4}, 4);
  const buffer_id target = plans.add_buffer({10}, 4);
  const kernel_description described{
      "k", 0, {{"from", passing::global_pointer, {}}, {"x", passing::global_pointer, {}}}, {}, {}};
  meta recorded(described, per::item);
  recorded.reads("x", {recorded.element("from", {x})});
  const kernel_id gather = plans.add_kernel({"k", {"from", "x"}, recorded.finish()});
  const auto run_on = [&](std::vector<int32_t> values) {
    device.values = std::move(values);
    plans.add_source(from, span{0, 4});
    for (int i = 0; i < 5; ++i) plans.launch({gather, {1, {3, 1, 1}}, {from, target}, {}});
    return std::tuple(device.summaries, device.walks, std::ssize(device.warnings));
  };
  CHECK(run_on({0, -1, 9, 3}) == std::tuple(1, 0, 0));
  CHECK(run_on({0, -1, 9, 10}) == std::tuple(2, 1, 0));
  CHECK(run_on({0, -2, 9, 3}) == std::tuple(3, 2, 1));
  CHECK(run_on({0, -2, 9, 3}) == std::tuple(3, 2, 1));
  CHECK_THAT(device.warnings.at(0),
             Catch::StartsWith("an index buffer gives -2, which is outside 'x'"));
}

TEST_CASE("the bounds of an index buffer never clear a launch in which an index strays") {
  const kernel_description described{
      "k", 0, {{"from", passing::global_pointer, {}}, {"x", passing::global_pointer, {}}}, {}, {}};
  int cleared = 0;
  int strayed = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    dice roll(seed);
    std::vector<int32_t> values(4);
    for (int32_t& value : values) value = static_cast<int32_t>(roll.between(-2, 9));
    meta recorded(described, per::item);
    const expr own = recorded.element("from", {x});
    const expr next = recorded.element("from", {x + 1});
    const expr first = roll.among<expr>({own, own - x, own * 2 + 1, min(own, x), x * x, own / 2});
    meta_index range = roll.one_in(2) ? meta::until(first, next) : meta::through(first, next);
    for (const expr& k : recorded.each(range.by(roll.among<expr>({1, 2, -1, 2 * x - 1}))))
      recorded.reads("x", {k});
    const clauses::launch_facts launch{
        recorded.finish(), {1, {3, 1, 1}}, {}, {{4}, {roll.between(6, 10)}}};
    const auto& touched = launch.function->accesses.back();
    const auto bytes = std::as_bytes(std::span(values));
    const bool strays =
        footprint_of(launch, touched, group_box::whole(launch.sizes), clauses::unlimited_cells,
                     {{0, {scalar::i32, {0, 4}, {bytes.begin(), bytes.end()}}}})
            .value()
            .stray.has_value();
    const bool may = may_stray(launch, touched, 0, [&](int /*parameter*/) {
      return clauses::value_bounds{std::ranges::min(values), std::ranges::max(values)};
    });
    CAPTURE(seed);
    REQUIRE((may || !strays));
    cleared += may ? 0 : 1;
    strayed += strays ? 1 : 0;
  }
  CHECK(cleared > 200);
  CHECK(strayed > 200);
}

TEST_CASE("an element may not be both reduced and read in one launch") {
  one_rank me(0, 2, 8);
  const kernel_id mixed = me.kernel([](meta& m) {
    m.at(3, 1).reads("src", {y, x});
    m.at(4, 1).reduces(reduction::add, "dst", {2, 5});
  });
  CHECK_THROWS_WITH(
      me.launch(mixed, me.u, me.u, {8, 8, 1}),
      Catch::StartsWith("dst[2, 5] may be both reduced here and used by the clause on line 3"));
}
