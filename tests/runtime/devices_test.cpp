#include <catch2/catch.hpp>

#include "runtime/execution/kernels/row_groups.hpp"
#include "runtime/files/io/boxes.hpp"
#include "runtime/platform/node/sharing.hpp"
#include "tests/runtime/dice.hpp"
#include "tests/runtime/members.hpp"

using namespace dcl;
using gpus = std::vector<std::vector<std::string>>;
using core_sets = std::vector<std::vector<int>>;

TEST_CASE("ranks that see every GPU take different ones, in whatever order they see them") {
  CHECK(node::share_gpus({{"a", "b"}, {"a", "b"}}) == gpus{{"a"}, {"b"}});
  CHECK(node::share_gpus({{"b", "a"}, {"a", "b"}}) == gpus{{"b"}, {"a"}});
}

TEST_CASE("a rank that is shown one GPU keeps it, and the others make way") {
  CHECK(node::share_gpus({{"b"}, {"a"}}) == gpus{{"b"}, {"a"}});
  CHECK(node::share_gpus({{"a", "b", "c"}, {"a", "b"}, {"a"}}) == gpus{{"c"}, {"b"}, {"a"}});
  CHECK(node::share_gpus({{}, {"a"}}) == gpus{{}, {"a"}});
}

TEST_CASE("more ranks than GPUs share them evenly, and fewer drive them all") {
  CHECK(node::share_gpus(gpus(5, {"a", "b"})) == gpus{{"a"}, {"b"}, {"a"}, {"b"}, {"a"}});
  CHECK(node::share_gpus(gpus(2, {"a", "b", "c", "d"})) == gpus{{"a", "c"}, {"b", "d"}});
}

TEST_CASE("ranks divide the cores that they were given together, and no core goes to two") {
  CHECK(node::share_cores(core_sets(3, {0, 4, 1, 5, 2, 6, 3})) ==
        core_sets{{0, 4, 1}, {5, 2}, {6, 3}});
  CHECK(node::share_cores({{0, 1}, {2, 3}, {0, 1}, {2, 3}}) == core_sets{{0}, {2}, {1}, {3}});
  CHECK(node::share_cores({{0, 1, 2}, {1}}) == core_sets{{0, 2}, {1}});
  CHECK(node::share_cores(core_sets(3, {0, 1})) == core_sets(3));
}

TEST_CASE("work-groups divide their rows, fit the device, and are never needlessly narrow") {
  for (const bool is_gpu : {false, true}) {
    backend::device_info on;
    on.can.has_warps = is_gpu;
    for (int64_t row = 1; row < 9000; ++row) {
      const kernels::row_groups chosen =
          kernels::groups_for(on, 256, {{span{5, 5 + row}, span{0, 1000}, span{0, 1}}});
      if (chosen.width == 0) continue;
      REQUIRE(
          (chosen.width >= 32 && chosen.width <= 256 && (row - chosen.rest) % chosen.width == 0));
      REQUIRE(
          (chosen.rest < row && chosen.rest % chosen.rest_width == 0 && chosen.rest_width <= 256));
    }
    CHECK(kernels::groups_for(on, 256, {{span{0, 4099}, span{0, 1000}, span{0, 1}}}).width >= 128);
  }
}

TEST_CASE("the boxes of a region list its elements once, in ascending order") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    dice roll(seed);
    shape array(roll.between(1, 4));
    for (int64_t& extent : array) extent = roll.between(1, 6);
    const int64_t begin = roll.between(0, volume(array) - 1);
    const int64_t stride =
        roll.one_in(3) ? roll.between(1, 9) : volume(array, roll.between(1, std::ssize(array)));
    const regions::region elements = regions::region(span{begin, begin + roll.between(1, 8)})
                                         .repeated(stride, roll.between(1, 30))
                                         .clipped({0, volume(array)});

    std::vector<int64_t> listed;
    io::for_each_box(blocks_of(elements), array, [&](const io::box& part) {
      for (int64_t i = 0; i < volume(part.extents); ++i) {
        const shape within = indices_of(i, part.extents);
        int64_t flat = 0;
        for (std::size_t d = 0; d < array.size(); ++d) {
          REQUIRE(part.start[d] + within[d] < array[d]);
          flat = flat * array[d] + part.start[d] + within[d];
        }
        listed.push_back(flat);
      }
    });
    const std::set<int64_t> expected = members(elements);
    CAPTURE(seed);
    REQUIRE(listed == std::vector(expected.begin(), expected.end()));
  }
}
