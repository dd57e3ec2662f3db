#include "jobs/program/allocation.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "runtime/platform/node/cgroup.hpp"

namespace dcl::program {
namespace {

/// 0 if it is not set.
std::int64_t number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::atoll(text) : 0;
}

} // namespace

double seconds_left_in_allocation() {
  const std::int64_t end = number_in("SLURM_JOB_END_TIME");
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return end > 0 ? static_cast<double>(end) - now.count() : HUGE_VAL;
}

std::int64_t memory_of_allocation() {
  const std::int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::int64_t mebibytes =
      std::max(number_in("SLURM_MEM_PER_NODE"),
               number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE"));
  return std::min(
      {installed, node::memory_of_cgroup().bytes, mebibytes > 0 ? mebibytes << 20 : installed});
}

} // namespace dcl::program
