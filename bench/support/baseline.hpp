// What the hand-written baselines share: options, cores, timing and output. None of it is dcl's.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace by_hand {

struct settings {
  int n = 1024;
  int steps = 500;
  bool wants_gpu = true;
  /// Whether to work as on a GPU. `--as-gpu` sets it for a CPU, so that those paths can be tested.
  bool on_gpu = true;
  /// The text of the files that `--source` named.
  std::string source;
  std::string input;
  std::string output;
  std::set<std::string> switches;
  int rank = 0;
  int ranks = 1;
  int rank_on_node = 0;

  [[nodiscard]] bool has(const std::string& name) const { return switches.contains(name); }
  /// Where a rank's share of `count` things begins.
  [[nodiscard]] int start_of(int of_rank, long count) const {
    return static_cast<int>(count * of_rank / ranks);
  }
};

struct outcome {
  double seconds = 0;
  /// This rank's share of the result. It is needed only if there is an output.
  std::vector<std::byte> values;
};

template <typename Value>
std::vector<std::byte> bytes_of(std::span<const Value> values) {
  return {std::as_bytes(values).begin(), std::as_bytes(values).end()};
}

/// From when all ranks are ready until all have done their work.
template <typename Work>
double timed(Work work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

struct baseline {
  /// Its options that take no value. `basic` asks for PoCL's device of that name, which runs each
  /// command in the thread that enqueues it.
  std::set<std::string> switches;
  outcome (*run)(const settings&);
  int threading = MPI_THREAD_FUNNELED;
};

/// A whole `main`. It prints the seconds, and writes the ranks' shares to the output in order.
int run_ranks(int argc, char** argv, const baseline& program);

} // namespace by_hand
