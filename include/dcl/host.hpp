// The interface that runs a compiled plan inside an MPI program of your own. docs/host.md is the
// manual.
#pragma once

#include <mpi.h>

#include "dcl/host/hosted_job.hpp"

namespace dcl {

/// Every rank of the communicator makes the same calls, on the thread that started MPI.
class host {
public:
  explicit host(compiled_plan plan, MPI_Comm ranks = MPI_COMM_WORLD)
      : job_{std::move(plan)}, ranks_(ranks) {}

  /// As `--set` does.
  void set(const std::string& parameter, number value) {
    add_options({"--set", parameter + "=" + format(value)});
  }
  /// Job options, word by word.
  void add_options(const std::vector<std::string>& words) {
    job_.options.insert(job_.options.end(), words.begin(), words.end());
  }

  /// Before the `run` block's first statement, and after its last.
  void at_start(callback call) { job_.at_start = std::move(call); }
  void at_end(callback call) { job_.at_end = std::move(call); }
  /// In place of each `load` of that dataset.
  void on_load(const std::string& dataset, callback call) {
    job_.on_load[dataset] = std::move(call);
  }
  /// When a launch of that kernel has been handed to the devices, and may still be running.
  void after_launch(const std::string& kernel, callback call) {
    job_.after_launch[kernel] = std::move(call);
  }

  /// Throws `host_error` on every rank if the job cannot start. Any later fault ends the ranks. It
  /// may be called again, and each run starts afresh.
  void run() const {
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started == 0) throw host_error("MPI must be started before a plan is run");
    run_hosted(job_, MPI_Comm_c2f(ranks_));
  }

private:
  hosted_job job_;
  MPI_Comm ranks_;
};

} // namespace dcl
