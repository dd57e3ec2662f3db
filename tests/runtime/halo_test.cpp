// Ghost zones, tiles, grids and collectives, as the planner sees them.
#include <catch2/catch.hpp>

#include "runtime/planning/planner/halo_tuner.hpp"
#include "runtime/planning/planner/tile_tuner.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/one_rank.hpp"
#include "tests/runtime/pretend_team.hpp"

using namespace dcl;
using namespace dcl::testing;

namespace {

planner::kernel_facts random_stencil(dice& roll, bool is_on_grid) {
  const kernel_parameter pointer{"", passing::global_pointer, {}};
  kernel_description described{"k", 0, {pointer, pointer, pointer}, {}, {}};
  const std::vector<std::string> names{"src", "other", "dst"};
  for (std::size_t i = 0; i < names.size(); ++i) described.parameters[i].name = names[i];
  meta m(described, per::item);
  const bool wraps = roll.one_in(4);
  const auto near = [&](const expr& id) -> meta_index {
    const meta_index range = meta::through(id - roll.between(0, 2), id + roll.between(0, 1));
    return wraps ? meta::wrap(range) : range;
  };
  m.reads("src", {near(y), x});
  m.reads("src", {y, near(x)});
  roll.one_in(2) ? m.reads("other", {y, x}) : m.reads("other", {near(y), near(x)});
  roll.one_in(2) ? m.writes("dst", {y, x}) : m.overwrites("dst", {y, x});
  if (is_on_grid) m.split({0, 1});
  return {"k", names, m.finish(), true, 1, {}, true};
}

using share_picker = std::function<std::shared_ptr<const planner::team>()>;
std::shared_ptr<const planner::team> no_shares() { return nullptr; }

/// A loop of one to three stencils over four buffers, of which one is written only at the start.
std::vector<std::vector<std::uint64_t>> random_loop(unsigned seed, pretend_team& team,
                                                    const geometry& sizes,
                                                    const share_picker& shares = no_shares) {
  dice roll(seed);
  const bool is_on_grid = roll.one_in(3);
  std::vector<kernel_id> kernels(roll.between(1, 3));
  for (kernel_id& kernel : kernels)
    kernel = team.plans.add_kernel(random_stencil(roll, is_on_grid));
  std::array changing{buffer_id{0}, buffer_id{1}, buffer_id{2}};
  const buffer_id still{3};
  const bool reads_still = roll.one_in(2);
  team.launch({kernels[0], sizes, {changing[0], changing[1], still}, {}});
  for (int launches = 0; launches < 24;) {
    for (const kernel_id kernel : kernels) {
      planner::launch_request next{
          kernel, sizes, {changing[0], reads_still ? still : changing[1], changing[2]}, {}};
      next.shares = shares();
      team.launch(next);
      std::rotate(changing.begin(), changing.begin() + 2, changing.end());
      ++launches;
    }
  }
  return {team.values(changing[0]), team.values(changing[1]), team.values(changing[2])};
}

std::optional<planner::collective::kind> kind_of(const planner::exchange& planned) {
  if (planned.collectives.empty()) return std::nullopt;
  return planned.collectives.front().is;
}

} // namespace

TEST_CASE("ghost zones and tiles leave the result of a random loop as it is on one worker") {
  int with_ghost_zones = 0;
  int with_tiles = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    dice roll(seed + 1000);
    const shape extents{roll.between(12, 20) * 2, roll.between(4, 8) * 2};
    const geometry sizes{
        2, {extents[1], extents[0], 1}, {roll.between(1, 2), roll.between(1, 2), 1}, {}, true};
    const auto workers = static_cast<int>(roll.among<int64_t>({1, 2, 3, 4, 4, 6}));
    pretend_team alone(1, {}, extents, 4);
    pretend_team team(workers, {workers % 2 == 0 ? 2 : 1}, extents, 4);
    team.plans.set_halos({roll.between(1, 7), roll.among<int64_t>({0, 32, 64}), true});
    CAPTURE(seed);
    REQUIRE(random_loop(seed, team, sizes) == random_loop(seed, alone, sizes));
    with_ghost_zones += team.deepest_ghost_zone > 0 ? 1 : 0;
    with_tiles += team.early_pieces > 0 ? 1 : 0;
  }
  CHECK(with_ghost_zones > 15);
  CHECK(with_tiles > 8);
}

TEST_CASE("shares that change between launches, and leave workers out, do not change the result") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    dice roll(seed + 2000);
    const shape extents{roll.between(12, 20) * 2, roll.between(4, 8) * 2};
    const geometry sizes{2, {extents[1], extents[0], 1}, {2, roll.between(1, 2), 1}, {}, true};
    const auto workers = static_cast<int>(roll.between(2, 4));
    pretend_team alone(1, {}, extents, 4);
    pretend_team sharing(workers, {}, extents, 4);
    sharing.plans.set_halos({roll.between(0, 3), roll.among<int64_t>({0, 32}), true});
    std::shared_ptr<const planner::team> present;
    const auto now_and_then_new = [&] {
      if (!roll.one_in(3)) return present;
      std::vector<int64_t> weights(workers);
      for (int64_t& weight : weights) weight = roll.among<int64_t>({0, 0, 1, 5, 200});
      ++weights[roll.between(0, workers - 1)];
      return present = std::make_shared<const planner::team>(weights);
    };
    CAPTURE(seed);
    REQUIRE(random_loop(seed, sharing, sizes, now_and_then_new) == random_loop(seed, alone, sizes));
  }
}

TEST_CASE(
    "with a ghost zone of 7, a halo of 8 travels once in 8 steps, with the target's overlap") {
  one_rank me(1, 4, 256);
  me.plans.set_halos({7});
  const kernel_id heat = me.kernel([](meta& m) {
    m.reads("src", {meta::through(y - 1, y + 1), x});
    m.writes("dst", {y, x});
  });
  me.iterate(heat, 50);
  std::multiset<int64_t> rows;
  for (int i = 0; i < 16; ++i) rows.insert(received(*me.iterate(heat, 1)) / 256);
  CAPTURE(rows);
  CHECK(rows.count(0) == 14);
  // The target's first row is still there from the step before.
  CHECK(rows.count(2 * (8 + 6)) == 2);
  const int64_t planned = me.plans.launches_planned();
  me.iterate(heat, 1000);
  CHECK(me.plans.launches_planned() == planned);
}

TEST_CASE("the ghost zone of a periodic stencil goes on from the opposite edge") {
  one_rank me(0, 4, 256);
  me.plans.set_halos({3});
  const kernel_id periodic = me.kernel([](meta& m) {
    m.reads("src", {meta::wrap(meta::through(y - 1, y + 1)), x});
    m.overwrites("dst", {y, x});
  });
  me.iterate(periodic, 20);
  std::vector<std::map<int, regions::region>> exchanges;
  for (int i = 0; i < 4; ++i) {
    const auto planned = me.iterate(periodic, 1);
    if (received(*planned) > 0) exchanges.push_back(by_peer(planned->tasks[0].inputs.receives));
  }
  CHECK(exchanges ==
        std::vector{std::map<int, regions::region>{{1, me.rows(64, 68)}, {3, me.rows(252, 256)}}});
}

TEST_CASE("a launch that no stencil follows, or that may not run twice, has no ghost zone") {
  one_rank me(1, 4, 256);
  me.plans.set_halos({7});
  const kernel_id transpose = me.kernel([](meta& m) {
    m.reads("src", {x, y});
    m.overwrites("dst", {y, x});
  });
  planner::kernel_facts with_atomics = me.plans.state()[me.stencil()];
  with_atomics.is_repeatable = false;
  for (const kernel_id kernel : {transpose, me.plans.add_kernel(with_atomics)}) {
    for (int i = 0; i < 10; ++i) CHECK(me.iterate(kernel, 1)->ghost_depth == 0);
  }
}

TEST_CASE("a job that nearly fills its devices has no ghost zone") {
  one_rank me(1, 4, 256);
  const int64_t share = 64 * 256 * 4;
  me.plans.set_halos({.depth = 7, .limits = {share * 11 / 10, INT64_MAX}});
  const kernel_id stencil = me.stencil();
  for (int i = 0; i < 10; ++i) CHECK(me.iterate(stencil, 1)->ghost_depth == 0);
}

TEST_CASE("ghost zones never take a job past its memory, though one buffer is held whole") {
  constexpr int64_t whole = 256 * 256 * 4;
  for (const int64_t limit : {whole * 3 / 2 + 4096, whole * 2, whole * 5 / 2, whole * 4}) {
    one_rank me(0, 4, 256);
    const buffer_id sink = me.plans.add_buffer({256, 256}, 4);
    me.plans.set_halos({.depth = 31, .limits = {INT64_MAX, limit}});
    const kernel_id periodic = me.kernel([](meta& m) {
      m.reads("src", {meta::wrap(meta::through(y - 1, y + 1)), x});
      m.writes("dst", {y, x});
    });
    const kernel_id back = me.kernel([](meta& m) {
      m.reads("src", {y, x});
      m.writes("dst", {y, x});
    });
    std::map<buffer_id, span> held;
    for (int i = 0; i < 40; ++i) {
      for (const auto& planned : {me.launch(periodic, me.u, me.v, {256, 256, 1}),
                                  me.launch(back, me.v, sink, {256, 256, 1}),
                                  me.launch(back, sink, me.u, {256, 256, 1})}) {
        for (const auto& [buffer, elements, parts] : planned->tasks[0].spans)
          held[buffer] = hull(held[buffer], elements);
      }
    }
    CHECK(4 * (held[me.u].size() + held[me.v].size() + held[sink].size()) <= limit);
  }
}

TEST_CASE("launches whose accesses never come again are not tiled") {
  one_rank me(0, 1, 256);
  me.plans.set_halos({.tile_bytes = 64, .tiles_any_kernel = true});
  const kernel_id moving = me.kernel([](meta& m) { m.writes("dst", {y + m.argument("k"), x}); });
  for (int k = 0; k < 5; ++k)
    CHECK(me.launch(moving, me.u, me.v, {256, 128, 1}, k)->tiled_bytes_of_group == 0);
  CHECK(me.launch(moving, me.v, me.u, {256, 128, 1}, 0)->tiled_bytes_of_group == 4);
}

TEST_CASE("the depth grows with the latency, and is none where the kernel hides it") {
  CHECK(planner::halo_costs{1e-3, 10e-6, 0.01}.best_depth() == 0);
  // The least cost is at the root of 2 * exchange / (kernel * growth), less one.
  CHECK(planner::halo_costs{10e-6, 16e-6, 0.05}.best_depth() == 7);
  CHECK(planner::halo_costs{10e-6, 256e-6, 0.05}.best_depth() == 31);
}

TEST_CASE(
    "the tuner comes to the fastest depth, though some of the idle time is not the exchange's") {
  const auto depth_for = [](const planner::halo_costs& costs, double overhead,
                            bool saves_exchanges) {
    planner::halo_tuner tuner;
    while (tuner.launches_in_window() < 2000) {
      const int64_t launches = tuner.launches_in_window();
      const int64_t depth = saves_exchanges ? tuner.depth() : 0;
      const auto count = static_cast<double>(launches);
      tuner.review({count * (costs.seconds_at(depth) + overhead), count * costs.kernel_seconds,
                    launches, 0, launches / (depth + 1), costs.growth});
    }
    return tuner.depth();
  };
  CHECK(depth_for({10e-6, 256e-6, 0.05}, 0, true) == 31);
  CHECK(depth_for({10e-6, 16e-6, 0.05}, 100e-6, true) == 7);
  CHECK(depth_for({10e-6, 256e-6, 0.05}, 0, false) == 0);
}

TEST_CASE("many workers cut a plate into a grid, even if its data was made in slabs") {
  constexpr int64_t n = 16384;
  one_rank me(517, 4096, n);
  me.launch(me.kernel([](meta& m) { m.overwrites("dst", {y, x}); }), me.u, me.u, {n, n, 1});
  const kernel_id stencil = me.stencil();
  const kernel_id pointwise = me.kernel([](meta& m) { m.writes("dst", {y, x}); });
  for (int i = 0; i < 12; ++i) {
    const auto planned = me.iterate(stencil, 1);
    const auto follower = me.launch(pointwise, me.u, me.u, {n, n, 1});
    if (i < 8) continue;
    CHECK(planned->cut_dimensions == 3);
    CHECK(received(*planned) < 2 * n / 4);
    CHECK(follower->tasks[0].inputs.empty());
  }
}

TEST_CASE(
    "with more workers than planes, every worker has a part, though most grids hold too much") {
  constexpr int64_t n = 4096;
  one_rank me(16000, 16384, 1, {8, true});
  const kernel_id stencil = me.kernel([](meta& m) {
    const expr z = meta::id(2);
    m.reads("src", {meta::through(z - 1, z + 1), meta::through(y - 1, y + 1),
                    meta::through(x - 1, x + 1)});
    m.overwrites("dst", {z, y, x});
  });
  const std::vector cubes{me.plans.add_buffer({n, n, n}, 4), me.plans.add_buffer({n, n, n}, 4),
                          buffer_id::none};
  CHECK(me.plans.launch({stencil, {3, {n, n, n}}, cubes, {}}).back()->tasks[0].part.count() ==
        n * n * n / 16384);
}

TEST_CASE("a grid is given up if another launch needs whole rows in every pass") {
  constexpr int64_t n = 16384;
  one_rank me(517, 4096, n);
  const kernel_id stencil = me.stencil();
  const kernel_id by_rows = me.kernel([](meta& m) { m.writes("dst", {x, all}); });
  int64_t last_pass = 0;
  for (int i = 0; i < 20; ++i) {
    last_pass = received(*me.iterate(stencil, 1));
    last_pass += received(*me.launch(by_rows, me.u, me.u, {n, 1, 1}));
  }
  CHECK(last_pass == 2 * n);
}

TEST_CASE("the workers of a node have a square of the grid") {
  const geometry sizes{2, {64, 64, 1}, {1, 1, 1}, {}, true};
  const planner::cut parts(
      std::make_shared<planner::team>(std::vector<int64_t>(64, 1), planner::team_layout{4}), sizes,
      {8, 8, 1});
  for (int node = 0; node < 16; ++node) {
    group_box covered;
    for (int worker = 4 * node; worker < 4 * node + 4; ++worker) {
      for (int d = 0; d < 3; ++d)
        covered.along[d] = hull(covered.along[d], parts.part_of(worker_id{worker}).along[d]);
    }
    CHECK(std::pair(covered.along[0].size(), covered.along[1].size()) == std::pair(16L, 16L));
  }
  for (int position = 0; position < 64; ++position)
    CHECK(parts.part_of(parts.worker_at(position)) == parts.cover(position, position + 1));
}

TEST_CASE("every rank recognises the same collective") {
  constexpr auto broadcast = planner::collective::kind::broadcast;
  constexpr auto all_gather = planner::collective::kind::all_gather;
  constexpr auto all_to_all = planner::collective::kind::all_to_all;
  for (int worker = 0; worker < 5; ++worker) {
    one_rank me(worker, 5, 80);
    const auto pattern = [&](const std::function<void(meta&)>& reads) {
      const kernel_id kernel = me.kernel([&](meta& m) {
        reads(m);
        m.overwrites("dst", {y, x});
        m.split({1});
      });
      return me.iterate(kernel, 3)->tasks[0];
    };
    CHECK(kind_of(pattern([](meta& m) { m.reads("src", {all, x}); }).inputs) == all_gather);
    CHECK(kind_of(pattern([](meta& m) { m.reads("src", {x, y}); }).inputs) == all_to_all);
    CHECK(!kind_of(pattern([](meta& m) {
                     m.reads("src", {meta::through(y - 1, y + 1), x});
                   }).inputs));
    const planner::task pivoted = pattern([](meta& m) {
      m.reads("src", {40, x});
      m.reads("src", {y, x});
    });
    REQUIRE(kind_of(pivoted.inputs) == broadcast);
    CHECK(pivoted.inputs.collectives.front().root == worker_id{2});
    const kernel_id count = me.kernel([](meta& m) { m.reduces(reduction::add, "dst", {all}); });
    CHECK(kind_of(me.iterate(count, 1)->tasks[0].results) == planner::collective::kind::reduction);
  }
}

TEST_CASE("the search for a tile's size keeps the fastest, or no tiles if they gain too little") {
  const auto chosen = [](double untiled_seconds) {
    planner::tile_tuner tuner(1000);
    while (tuner.is_trying()) {
      const auto bytes = static_cast<double>(tuner.tile_bytes());
      tuner.note(bytes == 0 ? untiled_seconds : 1 + std::abs(bytes - 850) / 1000);
    }
    return tuner.tile_bytes();
  };
  CHECK(chosen(1.3) == 850);
  CHECK(chosen(1.01) == 0);
}
