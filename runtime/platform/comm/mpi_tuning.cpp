#include "runtime/platform/comm/mpi_tuning.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/hwloc_plugins.hpp"

namespace dcl::comm {
namespace {

/// InfiniBand's class also has Omni-Path and EFA, and the other is Slingshot's.
bool has_fabric() {
  constexpr std::array classes{"/sys/class/infiniband", "/sys/class/cxi"};
  std::error_code absent;
  return std::ranges::any_of(classes, [&](const char* folder) {
    return std::filesystem::directory_iterator(folder, absent) !=
           std::filesystem::directory_iterator();
  });
}

} // namespace

void configure_mpi() {
  // Open MPI's all-gather otherwise takes one round for each rank, if it is the kind that can be
  // polled.
  setenv("OMPI_MCA_coll_libnbc_iallgather_algorithm", "recursive_doubling", 0);
  // Each of PSM's libraries sleeps for 0.1 s as it is loaded, to time the processor's clock.
  if (std::getenv("OMPI_MCA_pml") == nullptr && !has_fabric())
    setenv("OMPI_MCA_mtl", "^psm,psm2,ofi", 0);
  leave_out_hwloc_plugins();
}

void send_without_delay() {
  std::error_code no_list;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_list)) {
    // It fails for all but TCP's sockets.
    const int on = 1;
    setsockopt(std::atoi(entry.path().filename().c_str()), IPPROTO_TCP, TCP_NODELAY, &on,
               sizeof on);
  }
}

} // namespace dcl::comm
