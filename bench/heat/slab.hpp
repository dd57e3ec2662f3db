// One rank's rows of the plate, stepped by hand with MPI and OpenCL. It uses nothing of dcl.
#pragma once

#include <vector>

namespace by_hand {

struct settings {
  int n = 1024;
  int steps = 500;
  bool on_gpu = true;
  /// Whether halos travel while the interior is computed.
  bool overlap = true;
  /// PoCL's `basic` device, which runs each command in the thread that enqueues it.
  bool basic = false;
  bool keep = false;
};

struct outcome {
  /// From before the first kernel until every rank has finished its last.
  double seconds = 0;
  /// This rank's rows, if `keep` was set.
  std::vector<float> rows;
};

/// Collective over MPI_COMM_WORLD. Each rank must get at least three rows.
outcome simulate(const settings& given, int rank_on_node);

} // namespace by_hand
