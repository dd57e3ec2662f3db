// The program behind `dcl calibrate`. It is apart from dcl because drivers load an LLVM of their
// own, and it runs on every rank that a launcher starts.
#include <fmt/core.h>

#include <set>

#include "core/errors.hpp"
#include "jobs/calibrate/probes.hpp"
#include "runtime/devices/cores.hpp"
#include "runtime/executor/roster.hpp"
#include "runtime/network/wire.hpp"
#include "runtime/storage/staged_file.hpp"

namespace dcl {
namespace {

/// The ranks of each node, with the first rank's node first.
std::vector<std::vector<int>> nodes_of(network& ranks) {
  const std::string first_on_node = ranks.gather_on_node(std::to_string(ranks.rank())).front();
  std::map<int, std::vector<int>> by_first;
  int rank = 0;
  for (const std::string& first : ranks.gather(first_on_node))
    by_first[std::stoi(first)].push_back(rank++);
  std::vector<std::vector<int>> nodes;
  nodes.reserve(by_first.size());
  for (auto& [first, members] : by_first) nodes.push_back(std::move(members));
  return nodes;
}

/// How many different names the ranks of this node have between them.
int count_on_node(network& ranks, const std::vector<std::string>& own) {
  std::string wire;
  for (const std::string& name : own) put_text(wire, name);
  std::set<std::string> all;
  for (const std::string& theirs : ranks.gather_on_node(wire)) {
    for (std::string_view rest = theirs; !rest.empty();) all.insert(take_text(rest));
  }
  return static_cast<int>(all.size());
}

std::optional<int> partner_among(const std::vector<int>& pairs, int rank) {
  const std::size_t other = (std::ranges::find(pairs, rank) - pairs.begin()) ^ 1U;
  return std::ranges::count(pairs, rank) > 0 && other < pairs.size() ? std::optional(pairs[other])
                                                                     : std::nullopt;
}

machine measure(network& ranks, device_choice wanted, const std::filesystem::path& folder) {
  const std::vector<std::vector<int>> nodes = nodes_of(ranks);
  std::vector<std::string> names;
  for (const int core : cores().allowed()) names.push_back(std::to_string(core));
  const int cores_on_node = count_on_node(ranks, names);
  const std::vector<device_info> devices = choose_devices(ranks, {wanted, true}).devices;
  const device_info& own = devices.front();
  names.clear();
  for (const device_info& driven : devices) names.push_back(driven.identity);
  const int devices_on_node = count_on_node(ranks, names);

  machine found;
  found.note = fmt::format("Measured by dcl calibrate, with {} on {}.",
                           counted(ranks.size(), "rank"), counted(std::ssize(nodes), "node"));
  found.device.name = own.name;
  found.device.is_gpu = own.is_gpu;
  found.device.per_node = own.is_gpu ? devices_on_node : 1;
  found.device.compute_units = own.is_gpu ? own.compute_units : cores_on_node;
  found.device.memory_bytes = own.memory_bytes;
  found.device.largest_buffer_bytes = own.largest_allocation;
  found.ranks_per_node =
      own.is_gpu ? devices_on_node : std::min(ranks.size_of_node(), cores_on_node);

  // Ranks beyond the cores would only measure one another's waiting.
  std::vector<int> team = nodes.front();
  team.resize(std::min<std::size_t>(team.size(),
                                    std::stoi(ranks.broadcast(std::to_string(cores_on_node)))));
  const bool is_in_team = std::ranges::count(team, ranks.rank()) > 0;
  measure_device(ranks, is_in_team ? team : std::vector<int>(), own, found.device);
  if (nodes.front().size() > 1) {
    if (team.size() == 1) team.push_back(nodes.front()[1]);
    found.on_node = measure_link(ranks, partner_among(team, ranks.rank()));
  }
  if (nodes.size() > 1)
    found.between_nodes = measure_link(ranks, partner_among({0, nodes[1].front()}, ranks.rank()));
  if (ranks.rank() == 0) {
    found.planning_seconds = measure_planning();
    found.files = measure_files(folder);
  }
  return found;
}

void calibrate(network& ranks, const std::vector<std::string>& words) {
  const std::map<std::string, device_choice> choices{
      {"auto", device_choice::automatic}, {"gpu", device_choice::gpu}, {"cpu", device_choice::cpu}};
  if (words.size() != 2 || !choices.contains(words[1]))
    throw input_error("give the file to write, and then auto, gpu or cpu");
  const auto stage = [&] { return staged_file(words[0], "the machine file", {"/proc/self/exe"}); };
  if (ranks.rank() == 0) stage();
  const machine found =
      measure(ranks, choices.at(words[1]), std::filesystem::absolute(words[0]).parent_path());
  if (ranks.rank() == 0) {
    stage().publish(machine_text(found));
    fmt::print(stderr, "dcl: wrote {}\n", words[0]);
    if (!found.on_node)
      fmt::print(stderr, "dcl: 'network.on_node' is null, as it takes two ranks on a node\n");
    if (!found.between_nodes) {
      fmt::print(stderr,
                 "dcl: 'network.between_nodes' is null. To measure it, start "
                 "`dcl calibrate` on two nodes with srun or mpirun.\n");
    }
  }
  ranks.barrier();
}

} // namespace
} // namespace dcl

int main(int argc, char** argv) {
  using namespace dcl;
  network ranks;
  try {
    calibrate(ranks, {argv + 1, argv + argc});
  } catch (const peer_failure& other) {
    ranks.end_job(other.reported);
  } catch (const std::exception& error) {
    staged_file::remove_drafts();
    ranks.end_job(describe_failure(error));
  }
  return exit_code::done;
}
