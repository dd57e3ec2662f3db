// The program behind `dcl calibrate`. It is apart from dcl because drivers load an LLVM of their
// own, and it runs on every rank that a launcher starts.
#include <fmt/format.h>

#include <set>

#include "core/archive.hpp"
#include "core/errors.hpp"
#include "jobs/calibrate/probes.hpp"
#include "runtime/execution/executor/device_table.hpp"
#include "runtime/files/io/hdf5_lifetime.hpp"
#include "runtime/files/io/staged_file.hpp"
#include "runtime/files/io/unfinished_files.hpp"
#include "runtime/models/energy/fit.hpp"
#include "runtime/platform/node/cores.hpp"

namespace dcl::calibrate {
namespace {

/// The ranks of each node, with the first rank's node first.
std::vector<std::vector<int>> nodes_of(comm::network& ranks) {
  const std::string first_on_node = std::to_string(ranks.first_on_node());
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
int count_on_node(comm::network& ranks, const std::vector<std::string>& own) {
  std::set<std::string> all;
  for (const auto& theirs :
       restored_each<std::vector<std::string>>(ranks.gather_on_node(saved(own))))
    all.insert(theirs.begin(), theirs.end());
  return static_cast<int>(all.size());
}

std::optional<int> partner_among(const std::vector<int>& pairs, int rank) {
  const std::size_t other = (std::ranges::find(pairs, rank) - pairs.begin()) ^ 1U;
  return std::ranges::count(pairs, rank) > 0 && other < pairs.size() ? std::optional(pairs[other])
                                                                     : std::nullopt;
}

/// `dcl calibrate` passes these in this order, and has checked them.
struct request {
  explicit request(const std::vector<std::string>& words) {
    const std::map<std::string, executor::device_choice> choices{
        {"auto", executor::device_choice::automatic},
        {"gpu", executor::device_choice::gpu},
        {"cpu", executor::device_choice::cpu}};
    if (words.size() < 4 || !choices.contains(words[1]))
      throw input_error("start this program with `dcl calibrate`");
    output = words[0];
    devices = choices.at(words[1]);
    if (words[2] != "usual") probes = std::stoi(words[2]);
    samples_output = words[3];
    samples_given.assign(words.begin() + 4, words.end());
  }

  std::string output;
  executor::device_choice devices;
  std::optional<int> probes;
  /// Or "".
  std::string samples_output;
  std::vector<std::string> samples_given;
};

/// By whether they are of a GPU.
using samples_by_kind = std::map<bool, energy::power_samples>;

void add_to(samples_by_kind& all, const energy::power_samples& more) {
  if (const auto [known, is_new] = all.try_emplace(more.is_gpu, more); !is_new)
    known->second.add(more);
}

/// The first rank gets the figures, and its device.
std::pair<forecast::machine, backend::device_info> measure(comm::network& ranks,
                                                           executor::device_choice wanted,
                                                           const std::filesystem::path& folder) {
  const std::vector<std::vector<int>> nodes = nodes_of(ranks);
  std::vector<std::string> names;
  for (const int core : node::cores().allowed()) names.push_back(std::to_string(core));
  const int cores_on_node = count_on_node(ranks, names);
  const executor::device_table table = executor::choose_devices(ranks, {wanted, true});
  const std::vector<backend::device_info>& devices = table.devices;
  const backend::device_info& own = devices.front();
  names.clear();
  for (const backend::device_info& driven : devices) names.push_back(driven.identity);
  const int devices_on_node = count_on_node(ranks, names);

  forecast::machine found;
  found.note = fmt::format("Measured by dcl calibrate, with {} on {}.",
                           counted(ranks.size(), "rank"), counted(std::ssize(nodes), "node"));
  found.device.name = own.name;
  found.device.is_gpu = own.is_gpu;
  found.device.per_node = own.is_gpu ? devices_on_node : 1;
  found.device.compute_units = own.is_gpu ? own.compute_units : cores_on_node;
  found.device.memory_bytes = own.memory_bytes;
  found.device.largest_buffer_bytes = own.largest_allocation;
  if (own.page_bytes > 0) found.device.page_bytes = own.page_bytes;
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
  measure_routes(ranks, table, found);
  if (ranks.rank() == 0) {
    found.planning_seconds = measure_planning();
    found.files = measure_files(folder);
  }
  return {found, own};
}

void calibrate(comm::network& ranks, const request& asked) {
  std::vector<std::string> kept = asked.samples_given;
  kept.emplace_back("/proc/self/exe");
  const auto stage = [&] { return io::staged_file(asked.output, "the machine file", kept); };
  const auto stage_samples = [&] {
    std::vector<std::string> others = kept;
    others.push_back(asked.output);
    return io::staged_file(asked.samples_output, "the power samples", others);
  };
  samples_by_kind samples;
  if (ranks.rank() == 0) {
    stage();
    if (!asked.samples_output.empty()) stage_samples();
    for (const std::string& path : asked.samples_given)
      add_to(samples, energy::read_power_samples(path));
  }
  auto [found, own] =
      measure(ranks, asked.devices, std::filesystem::absolute(asked.output).parent_path());
  if (ranks.rank() == 0) {
    // Samples of another device should be refused before the probes, and not after them.
    if (asked.probes != 0 && samples.contains(own.is_gpu))
      add_to(samples, {own.model, own.is_gpu, own.compute_units});
    if (const std::optional<energy::power_samples> probed =
            measure_power(own, ranks.size_of_node(), asked.probes)) {
      if (!asked.samples_output.empty()) stage_samples().publish(power_samples_text(*probed));
      add_to(samples, *probed);
    } else if (!asked.samples_output.empty()) {
      fmt::print(stderr, "dcl: no probe was measured, so {} is not written\n",
                 asked.samples_output);
    }
    for (const auto& [is_gpu, measured] : samples) {
      const energy::power_model& model = found.power.of(is_gpu).emplace(fit_power_model(measured));
      fmt::print(stderr, "dcl: the power model of {}: {}\n", model.device, model.note);
    }
    stage().publish(machine_text(found));
    fmt::print(stderr, "dcl: wrote {}\n", asked.output);
    if (!found.on_node)
      fmt::print(stderr, "dcl: 'network.on_node' is null, as it takes two ranks on a node\n");
    if (!found.between_nodes) {
      fmt::print(stderr,
                 "dcl: 'network.between_nodes' is null. To measure it, start "
                 "`dcl calibrate` on two nodes with srun or mpirun.\n");
    }
  }
  rest_until_all_are_here(ranks);
}

} // namespace
} // namespace dcl::calibrate

int main(int argc, char** argv) {
  using namespace dcl;
  comm::before_ending_job = io::remove_unfinished_files;
  io::start_hdf5_before_mpi();
  comm::network ranks;
  // Most ranks rest for minutes, while one measures its device.
  ranks.limit_stalls({.patience = 3600});
  try {
    calibrate::calibrate(ranks, calibrate::request({argv + 1, argv + argc}));
  } catch (const comm::peer_failure& other) {
    ranks.end_job(other.reported);
  } catch (const std::exception& error) {
    ranks.end_job(describe_failure(error));
  }
  return exit_code::done;
}
