#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "core/archive.hpp"
#include "core/launcher_variables.hpp"
#include "core/messages.hpp"
#include "core/node_name.hpp"
#include "jobs/doctor/checks.hpp"
#include "runtime/execution/executor/device_table.hpp"
#include "runtime/files/io/plain_file.hpp"
#include "runtime/files/io/staged_file.hpp"

namespace dcl::doctor {
namespace {

struct node_facts {
  std::vector<int> ranks;
  /// As Slurm says, or 0.
  int gpus_granted = 0;
  /// By each GPU's identity, the ranks that drive it.
  std::map<std::string, std::vector<int>> drivers;
  std::set<std::string> models;
};

/// Every rank sends its facts to every other, which shows that each pair can talk.
std::map<std::string, node_facts> meet_ranks(comm::network& ranks) {
  const executor::device_table chosen = executor::choose_devices(ranks, {});
  // A rank's node, the GPUs granted there, and for each device a GPU's identity and the model.
  std::tuple own(node_name(), first_variable_of({"SLURM_GPUS_ON_NODE"}).value_or(0),
                 std::vector<std::pair<std::string, std::string>>());
  for (const backend::device_info& info : chosen.devices) {
    std::get<2>(own).emplace_back(info.is_gpu ? info.identity : "",
                                  fmt::format("{}, driver {}", info.model, info.driver_version));
  }
  std::map<std::string, node_facts> nodes;
  int rank = 0;
  for (const auto& [name, granted, devices] :
       restored_each<decltype(own)>(ranks.exchange(std::vector(ranks.size(), saved(own))))) {
    node_facts& node = nodes[name];
    node.ranks.push_back(rank);
    node.gpus_granted = granted;
    for (const auto& [gpu, model] : devices) {
      if (!gpu.empty()) node.drivers[gpu].push_back(rank);
      node.models.insert(model);
    }
    ++rank;
  }
  return nodes;
}

void check_gpus(checkup& found, const std::string& name, const node_facts& node) {
  const auto gpus = std::ssize(node.drivers);
  checkup::say("Node", fmt::format("{}: {}, {}; {}", name, counted(std::ssize(node.ranks), "rank"),
                                   counted(gpus, "GPU"), fmt::join(node.models, "; ")));
  for (const auto& [gpu, drivers] : node.drivers) {
    if (drivers.size() == 1) continue;
    found.complain(fmt::format(
        "ranks {} share the GPU {} on {}, which is slower than one rank\n"
        "Start one rank for each GPU, as with --ntasks-per-node={}, and bind no two to one GPU.",
        fmt::join(drivers, ", "), gpu, name, std::max<int64_t>(gpus, node.gpus_granted)));
  }
  if (gpus >= node.gpus_granted) return;
  found.complain(fmt::format(
      "Slurm has granted {} on {}, and the ranks use {}\n{}", counted(node.gpus_granted, "GPU"),
      name, gpus,
      gpus == 0 ? "The node lacks an OpenCL driver for them. `dcl doctor` there says more."
                : "Start one rank for each GPU, or let each see them all with --gpu-bind=none."));
}

/// Each rank writes one byte of a file, as it would its share of a checkpoint.
void check_sharing(checkup& found, comm::network& ranks, const std::filesystem::path& folder) {
  std::optional<io::staged_file> trial;
  if (ranks.rank() == 0) {
    trial.emplace(folder / "dcl-doctor", "a file like", std::vector<std::string>());
    resize_file(trial->draft(), ranks.size());
  }
  const std::filesystem::path path = ranks.broadcast(trial ? trial->draft().string() : "");
  constexpr std::array mark{std::byte{1}};
  std::string fault;
  try {
    const io::plain_file file(path, io::plain_file::access::write_share);
    file.write(ranks.rank(), mark);
    file.sync();
  } catch (const run_error& error) {
    fault = fmt::format("rank {} on {} {}", ranks.rank(), node_name(), error.what());
  }
  std::vector<std::string> faults = ranks.gather_to_first(fault);
  if (ranks.rank() != 0) return;

  std::erase(faults, "");
  if (!faults.empty()) {
    return found.complain(fmt::format(
        "{} cannot write to a file that rank 0 has made: {}\n"
        "Keep outputs and checkpoints on a file system that all nodes share, such as scratch.",
        counted(std::ssize(faults), "rank"), faults.front()));
  }
  const io::plain_file file(path, io::plain_file::access::read);
  file.drop_cache();
  std::vector<std::byte> marks(ranks.size());
  file.read(0, marks);
  if (std::ranges::count(marks, mark[0]) == ranks.size())
    return checkup::say("Sharing", "every rank's write to one file in the folder has arrived");
  found.complain(
      "the folder's file system has lost some ranks' writes to one file\n"
      "Keep outputs and checkpoints on another, and tell the cluster's staff.");
}

} // namespace

void check_allocation(checkup& found, comm::network& ranks, const std::filesystem::path& folder) {
  const bool has_folder = restored<bool>(
      ranks.broadcast(saved(ranks.rank() == 0 && describe_libraries_and_folder(found, folder))));
  const std::map<std::string, node_facts> nodes = meet_ranks(ranks);
  if (ranks.rank() == 0) {
    checkup::say("Ranks", fmt::format("{} on {}, and each has heard from every other", ranks.size(),
                                      counted(std::ssize(nodes), "node")));
    for (const auto& [name, node] : nodes) check_gpus(found, name, node);
  }
  if (has_folder) check_sharing(found, ranks, folder);
}

} // namespace dcl::doctor
