#include "runtime/platform/node/placement.hpp"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <set>

#include "runtime/platform/node/cheapest_path.hpp"
#include "tests/runtime/real_nodes.hpp"

namespace dcl::real_nodes {
namespace {

using numbers = std::vector<int>;
using grants = std::vector<node::rank_grant>;
using placements = std::vector<node::rank_placement>;

numbers run_of(int first, int count) {
  numbers all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

/// Identities sort against the addresses, as UUIDs may.
std::string identity_of(int gpu) { return std::to_string(99 - gpu); }
int number_of(const std::string& identity) { return 99 - std::stoi(identity); }

node::rank_grant grant(const described_node& machine, const numbers& gpus, numbers cores) {
  node::rank_grant given{{}, std::move(cores)};
  for (const int gpu : gpus) given.gpus[identity_of(gpu)] = machine.address(gpu);
  return given;
}

grants unbound(const described_node& machine, std::size_t ranks) {
  grants all(ranks, grant(machine, run_of(0, machine.gpus()), run_of(0, machine.cores())));
  return all;
}

placements place(const described_node& machine, const grants& ranks) {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("node-{}.xml", getpid());
  std::ofstream(path) << xml_of_node(machine).text();
  setenv("HWLOC_XMLFILE", path.c_str(), 1);
  const node::node_layout layout = node::read_layout(node::gpu_addresses(ranks));
  unsetenv("HWLOC_XMLFILE");
  std::filesystem::remove(path);
  REQUIRE(layout.size() == node::gpu_addresses(ranks).size());
  return node::place_ranks(ranks, layout);
}

numbers gpus_by_part(placements ranks) {
  REQUIRE(ranks.front().position == 0);
  std::ranges::sort(ranks, {}, &node::rank_placement::position);
  numbers order;
  for (const node::rank_placement& rank : ranks) {
    for (const std::string& gpu : rank.gpus) order.push_back(number_of(gpu));
  }
  return order;
}

/// Between neighbouring parts, slowest first.
numbers link_speeds(const described_node& machine, const placements& ranks) {
  const numbers order = gpus_by_part(ranks);
  REQUIRE(std::ranges::is_permutation(order, run_of(0, machine.gpus())));
  numbers speeds;
  for (std::size_t at = 1; at < order.size(); ++at)
    speeds.push_back(machine.link(order[at - 1], order[at]) / 1000);
  std::ranges::sort(speeds);
  return speeds;
}

int gpu_of(const node::rank_placement& rank) {
  REQUIRE(rank.gpus.size() == 1);
  return number_of(rank.gpus.front());
}

/// Each rank is shown one GPU, as under Slurm's --gpus-per-task.
grants one_gpu_each(const described_node& machine, const numbers& gpus) {
  grants ranks;
  for (const int gpu : gpus) ranks.push_back(grant(machine, {gpu}, run_of(0, machine.cores())));
  return ranks;
}

TEST_CASE("A DGX-1's parts follow its ring of double links, however many ranks drive them") {
  CHECK(link_speeds(dgx_1(), place(dgx_1(), unbound(dgx_1(), GENERATE(1, 2, 3, 4, 8)))) ==
        numbers(7, 50));
}

TEST_CASE("Ranks that are each shown one GPU keep it, and their parts are reordered") {
  const numbers given = GENERATE(run_of(0, 8), numbers{5, 0, 7, 2, 4, 1, 6, 3});
  const placements ranks = place(dgx_1(), one_gpu_each(dgx_1(), given));
  for (std::size_t rank = 0; rank < given.size(); ++rank) CHECK(gpu_of(ranks[rank]) == given[rank]);
  CHECK(link_speeds(dgx_1(), ranks) == numbers(7, 50));
}

TEST_CASE("Summit's parts cross between its sockets once") {
  const grants ranks = GENERATE(unbound(summit(), 6), one_gpu_each(summit(), {0, 3, 1, 4, 2, 5}));
  CHECK(link_speeds(summit(), place(summit(), ranks)) == numbers{0, 50, 50, 50, 50});
}

TEST_CASE("Frontier's parts keep each pair of dies together, and all are linked") {
  // The dies have only two double links among them.
  CHECK(link_speeds(frontier(), place(frontier(), unbound(frontier(), 8))) ==
        numbers{50, 100, 100, 200, 200, 200, 200});
}

TEST_CASE("With no links known, parts follow the I/O tree") {
  const numbers order =
      gpus_by_part(place(dgx_a100(), one_gpu_each(dgx_a100(), {0, 4, 2, 6, 1, 5, 3, 7})));
  CHECK(order == numbers{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("An unbound rank gets the cores of its GPU's NUMA domain") {
  const auto [machine, domains] = GENERATE(table<described_node, numbers>({
      {summit(), {0, 0, 0, 1, 1, 1}},
      {dgx_1(), {0, 0, 0, 0, 1, 1, 1, 1}},
      {dgx_a100(), {3, 3, 1, 1, 7, 7, 5, 5}},
      {perlmutter(), {3, 2, 1, 0}},
      {frontier(), {3, 3, 1, 1, 0, 0, 2, 2}},
  }));
  const int size = machine.cores_in_domain;
  for (const node::rank_placement& rank : place(machine, unbound(machine, domains.size())))
    CHECK(rank.cores == run_of(domains[gpu_of(rank)] * size, size));
}

TEST_CASE("A rank with several GPUs gets the cores of them all") {
  const placements halves = place(summit(), unbound(summit(), 2));
  CHECK(halves[0].cores == run_of(0, 21));
  CHECK(halves[1].cores == run_of(21, 21));
  CHECK(place(summit(), unbound(summit(), 1))[0].cores.empty());
}

TEST_CASE("Ranks that a launcher has bound stay there, and take the GPUs beside them") {
  grants ranks;
  for (int rank = 0; rank < 4; ++rank)
    ranks.push_back(grant(perlmutter(), run_of(0, 4), run_of(16 * rank, 16)));
  const placements placed = place(perlmutter(), ranks);
  for (int rank = 0; rank < 4; ++rank) {
    CHECK(gpu_of(placed[rank]) == 3 - rank);
    CHECK(placed[rank].cores.empty());
  }
}

TEST_CASE("A rank that is bound to a domain with no GPU takes one on its socket") {
  grants ranks;
  for (int rank = 0; rank < 8; ++rank)
    ranks.push_back(grant(dgx_a100(), run_of(0, 8), run_of(16 * (7 - rank), 16)));
  const placements placed = place(dgx_a100(), ranks);
  const numbers domains{3, 3, 1, 1, 7, 7, 5, 5};
  for (int rank = 0; rank < 8; ++rank) {
    const int domain = domains[gpu_of(placed[rank])];
    CHECK((rank % 2 == 0 ? domain == 7 - rank : domain / 4 == (7 - rank) / 4));
  }
}

TEST_CASE("A rank that is bound far from its only GPU is not moved") {
  const described_node machine = perlmutter();
  const placements placed =
      place(machine, {grant(machine, {0}, run_of(0, 16)), grant(machine, {3}, run_of(32, 32))});
  CHECK(placed[0].cores.empty());
  CHECK(placed[1].cores.empty());
}

TEST_CASE("Ranks stay within the job's cores, and are not crowded") {
  const described_node machine = dgx_a100();
  const auto cores_of_first = [&](const numbers& allowed) {
    return place(machine, grants(2, grant(machine, {0, 1}, allowed)))[0].cores;
  };
  CHECK(cores_of_first({0, 1, 50, 51, 70}) == numbers{50, 51});
  CHECK(cores_of_first({0, 1, 50, 70}) == numbers{0, 1, 50});
  CHECK(cores_of_first({50, 70, 71}).empty());
}

TEST_CASE("Ranks that share a GPU have neighbouring parts") {
  CHECK(gpus_by_part(place(perlmutter(), unbound(perlmutter(), 8))) ==
        numbers{0, 0, 1, 1, 2, 2, 3, 3});
  CHECK(gpus_by_part(place(summit(), one_gpu_each(summit(), {0, 3, 0, 3}))) == numbers{0, 0, 3, 3});
}

TEST_CASE("The fast network cards decide where a GPU is equally near all cores") {
  const described_node machine{1, 4, 4, {{-1, {0, 1}}, {0, {}, 0, 1}, {1, {}, 1}, {3, {}, 1}}};
  const placements placed = place(machine, unbound(machine, 2));
  CHECK(placed[0].cores == run_of(4, 4));
  CHECK(placed[1].cores == run_of(12, 4));
}

TEST_CASE("GPUs that hwloc does not know are shared out, and no rank is bound") {
  const node::rank_grant both{{{"a", ""}, {"b", "ffff:00:00.0"}}, {0, 1}};
  const placements placed =
      node::place_ranks({both, {{}, {0, 1}}, both}, node::read_layout(node::gpu_addresses({both})));
  CHECK(placed[0].gpus == std::vector<std::string>{"a"});
  CHECK(placed[1].gpus.empty());
  CHECK(placed[2].gpus == std::vector<std::string>{"b"});
  for (int rank = 0; rank < 3; ++rank) {
    CHECK(placed[rank].cores.empty());
    CHECK(placed[rank].position == rank);
  }
}

TEST_CASE("The cheapest path is the first of the best among all permutations") {
  const std::size_t count = GENERATE(range(1, 9));
  std::mt19937 dice(count);
  std::vector<std::int64_t> costs(count * count);
  for (std::int64_t& cost : costs) cost = static_cast<std::int64_t>(dice() % 6);
  const auto cost = [&](std::size_t from, std::size_t to) { return costs[from * count + to]; };

  std::vector<std::size_t> path(count);
  std::iota(path.begin(), path.end(), 0);
  std::set<std::pair<std::int64_t, std::vector<std::size_t>>> all;
  do {
    std::int64_t total = 0;
    for (std::size_t at = 1; at < count; ++at) total += cost(path[at - 1], path[at]);
    all.emplace(total, path);
  } while (std::next_permutation(path.begin() + 1, path.end()));

  CHECK(node::cheapest_path(count, cost) == all.begin()->second);
}

TEST_CASE("A path through many stops follows a ring of cheap steps") {
  const auto path = node::cheapest_path(
      70, [](std::size_t from, std::size_t to) { return to == (from + 3) % 70 ? 1 : 9; });
  REQUIRE(path.size() == 70);
  for (std::size_t at = 0; at < path.size(); ++at) CHECK(path[at] == 3 * at % 70);
}

} // namespace
} // namespace dcl::real_nodes
