#include "runtime/network/clocks.hpp"

#include <mpi.h>

#include <algorithm>
#include <limits>

namespace dcl {

instant first_clock_ahead(network& ranks) {
  constexpr int trips = 8;
  // After a barrier, no rank can fail before the blocking calls that follow.
  ranks.barrier();
  MPI_Comm channel = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_Comm_f2c(ranks.communicator()), &channel);
  instant least = std::numeric_limits<instant>::min();
  instant most = std::numeric_limits<instant>::max();
  for (int other = 1; other < ranks.size(); ++other) {
    for (int trip = 0; trip < trips; ++trip) {
      instant first = 0;
      if (ranks.rank() == 0) {
        MPI_Recv(&first, 1, MPI_INT64_T, other, 0, channel, MPI_STATUS_IGNORE);
        first = clock_now();
        MPI_Send(&first, 1, MPI_INT64_T, other, 0, channel);
      } else if (ranks.rank() == other) {
        const instant asked = clock_now();
        MPI_Sendrecv_replace(&first, 1, MPI_INT64_T, 0, 0, 0, 0, channel, MPI_STATUS_IGNORE);
        least = std::max(least, first - clock_now());
        most = std::min(most, first - asked);
      }
    }
  }
  MPI_Comm_free(&channel);
  ranks.barrier();
  return least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
}

} // namespace dcl
