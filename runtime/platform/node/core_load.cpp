#include "runtime/platform/node/core_load.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <utility>

namespace dcl::node {
namespace {

using clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

double seconds_used(int by) {
  rusage used{};
  getrusage(by, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

} // namespace

core_load::core_load(std::vector<int> cores) : cores_(std::move(cores)), last_(read()) {}

core_load::accounts core_load::read() const {
  accounts now{clock::now(), 0, seconds_used(RUSAGE_SELF) + seconds_used(RUSAGE_CHILDREN)};
  if (cores_.empty()) return now;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    int core = -1;
    // In user mode, there with a low priority, and in the kernel.
    std::array<double, 3> ticks{};
    if (line[3] != ' ') fields >> core >> ticks[0] >> ticks[1] >> ticks[2];
    if (std::ranges::count(cores_, core) > 0)
      now.busy_seconds += (ticks[0] + ticks[2]) / static_cast<double>(sysconf(_SC_CLK_TCK));
  }
  return now;
}

double core_load::slowdown() {
  // The accounts count in hundredths of a second.
  if (cores_.empty() || clock::now() - last_.at < 80ms) return slowdown_;
  const accounts before = std::exchange(last_, read());
  const double capacity = std::chrono::duration<double>(last_.at - before.at).count() *
                          static_cast<double>(cores_.size());
  const double own = (last_.own_seconds - before.own_seconds) / capacity;
  const double others = (last_.busy_seconds - before.busy_seconds) / capacity - own;
  // Processes that take all that this one leaves would get half of a core that it wanted.
  return slowdown_ = 1 + std::clamp(others / std::max(0.5, 1 - own), 0.0, 1.0);
}

} // namespace dcl::node
