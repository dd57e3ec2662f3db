// Heat in MPI and OpenCL, without dcl: the baseline for dcl's speed.
#include <getopt.h>
#include <hwloc.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <stdexcept>
#include <string>

#include "bench/heat/slab.hpp"

namespace {

constexpr const char* usage =
    "usage: heat_by_hand [--n N] [--steps STEPS] [--devices gpu|cpu] [--no-overlap] [--basic] "
    "[--output RAW_FILE]";

struct options : by_hand::settings {
  std::string output;
};

options read_options(int argc, char** argv) {
  const std::array<option, 7> known{{{"n", required_argument, nullptr, 'n'},
                                     {"steps", required_argument, nullptr, 's'},
                                     {"devices", required_argument, nullptr, 'd'},
                                     {"output", required_argument, nullptr, 'o'},
                                     {"no-overlap", no_argument, nullptr, 'l'},
                                     {"basic", no_argument, nullptr, 'b'}}};
  options given;
  std::string devices = "gpu";
  for (int found = 0; (found = getopt_long(argc, argv, "", known.data(), nullptr)) != -1;) {
    switch (found) {
      case 'n': given.n = std::stoi(optarg); break;
      case 's': given.steps = std::stoi(optarg); break;
      case 'd': devices = optarg; break;
      case 'o': given.output = optarg; break;
      case 'l': given.overlap = false; break;
      case 'b': given.basic = true; break;
      default: throw std::runtime_error(usage);
    }
  }
  if (optind < argc || given.steps < 0 || (devices != "gpu" && devices != "cpu")) {
    throw std::runtime_error(usage);
  }
  given.on_gpu = devices == "gpu";
  given.keep = !given.output.empty();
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

void write_plate(const options& given, const std::vector<float>& rows, int rank, int ranks) {
  const int count = static_cast<int>(rows.size());
  std::vector<int> counts(ranks);
  std::vector<int> starts(ranks);
  MPI_Gather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::vector<float> plate(starts.back() + counts.back());
  MPI_Gatherv(rows.data(), count, MPI_FLOAT, plate.data(), counts.data(), starts.data(), MPI_FLOAT,
              0, MPI_COMM_WORLD);
  if (rank != 0) return;
  std::ofstream file(given.output, std::ios::binary);
  file.write(reinterpret_cast<const char*>(plate.data()), plate.size() * sizeof(float));
  if (!file.flush()) throw std::runtime_error("cannot write " + given.output);
}

void run(const options& given) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0, ranks = 0, rank_on_node = 0, ranks_on_node = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_rank(node, &rank_on_node);
  MPI_Comm_size(node, &ranks_on_node);
  MPI_Comm_free(&node);
  if (given.n < 3 * ranks) throw std::runtime_error("each rank needs three rows or more");

  if (!given.on_gpu) {
    take_cores(rank_on_node, ranks_on_node);
    setenv("POCL_DEVICES", given.basic ? "basic" : "pthread", 1);
  }
  const by_hand::outcome done = by_hand::simulate(given, rank_on_node);
  if (given.keep) write_plate(given, done.rows, rank, ranks);
  if (rank == 0) std::printf("seconds %.9f\n", done.seconds);
}

} // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    run(read_options(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heat_by_hand: error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
