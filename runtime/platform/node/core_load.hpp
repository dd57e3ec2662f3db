// How much other processes are taking of some cores.
#pragma once

#include <chrono>
#include <vector>

namespace dcl::node {

/// Reads the kernel's accounts, and so costs the cores nothing.
class core_load {
public:
  /// By the operating system's numbers. The first reading is about the time from now on.
  explicit core_load(std::vector<int> cores = {});

  /// How many times as long work would take on them now. 1 where that cannot be told.
  double slowdown();

private:
  struct accounts {
    std::chrono::steady_clock::time_point at;
    double busy_seconds = 0;
    double own_seconds = 0;
  };
  [[nodiscard]] accounts read() const;

  std::vector<int> cores_;
  accounts last_;
  double slowdown_ = 1;
};

} // namespace dcl::node
