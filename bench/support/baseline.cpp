#include "bench/support/baseline.hpp"

#include <hwloc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>
#include <stdexcept>

namespace by_hand {
namespace {

std::string text_of(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

settings read_options(const std::vector<std::string>& words, const baseline& program) {
  std::string usage =
      "options: [--n N] [--steps STEPS] [--devices gpu|cpu] [--source FILE.cl] [--input RAW_FILE] "
      "[--output RAW_FILE] [--as-gpu]";
  for (const std::string& name : program.switches) usage += " [--" + name + "]";
  settings given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->starts_with("--") ? word->substr(2) : "";
    if (program.switches.contains(name) || name == "as-gpu") {
      given.switches.insert(name);
      continue;
    }
    if (++word == words.end()) throw std::runtime_error(usage);
    if (name == "n") {
      given.n = std::stoi(*word);
    } else if (name == "steps") {
      given.steps = std::stoi(*word);
    } else if (name == "devices" && (*word == "gpu" || *word == "cpu")) {
      given.wants_gpu = *word == "gpu";
    } else if (name == "source") {
      given.source += text_of(*word);
    } else if (name == "input") {
      given.input = *word;
    } else if (name == "output") {
      given.output = *word;
    } else {
      throw std::runtime_error(usage);
    }
  }
  if (given.n < 1 || given.steps < 0) throw std::runtime_error(usage);
  given.on_gpu = given.wants_gpu || given.has("as-gpu");
  return given;
}

/// Binds this rank to its share of the cores, and gives PoCL a thread for each. It must come
/// before the first OpenCL call.
void take_cores(int rank_on_node, int ranks_on_node) {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_set_flags(
      topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  hwloc_topology_load(topology);
  hwloc_obj_t machine = hwloc_get_root_obj(topology);
  std::vector<hwloc_cpuset_t> shares(ranks_on_node);
  hwloc_distrib(topology, &machine, 1, shares.data(), shares.size(), INT_MAX, 0);
  hwloc_set_cpubind(topology, shares[rank_on_node], HWLOC_CPUBIND_PROCESS);
  const int threads = hwloc_bitmap_weight(shares[rank_on_node]);
  setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(threads).c_str(), 1);
  for (hwloc_cpuset_t share : shares) hwloc_bitmap_free(share);
  hwloc_topology_destroy(topology);
}

void write_output(const settings& given, const std::vector<std::byte>& own) {
  const int count = static_cast<int>(own.size());
  std::vector<int> counts(given.ranks);
  std::vector<int> starts(given.ranks);
  MPI_Gather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::vector<char> all(starts.back() + counts.back());
  MPI_Gatherv(own.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, 0,
              MPI_COMM_WORLD);
  if (given.rank != 0) return;
  std::ofstream file(given.output, std::ios::binary);
  file.write(all.data(), std::ssize(all));
  if (!file.flush()) throw std::runtime_error("cannot write " + given.output);
}

void run(settings given, const baseline& program) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int ranks_on_node = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &given.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &given.ranks);
  MPI_Comm_rank(node, &given.rank_on_node);
  MPI_Comm_size(node, &ranks_on_node);
  MPI_Comm_free(&node);
  if (!given.wants_gpu) {
    take_cores(given.rank_on_node, ranks_on_node);
    setenv("POCL_DEVICES", given.has("basic") ? "basic" : "pthread", 1);
  }
  const outcome done = program.run(given);
  if (!given.output.empty()) write_output(given, done.values);
  if (given.rank == 0) std::printf("seconds %.9f\n", done.seconds);
}

} // namespace

int run_ranks(int argc, char** argv, const baseline& program) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, program.threading, &provided);
  try {
    run(read_options({argv + 1, argv + argc}, program), program);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", argv[0], error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}

} // namespace by_hand
