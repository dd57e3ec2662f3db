#include "runtime/platform/comm/clocks.hpp"

#include <algorithm>
#include <limits>

#include "runtime/platform/comm/mpi_errors.hpp"

namespace dcl::comm {

trace::instant first_clock_ahead(network& ranks) {
  constexpr int trips = 8;
  constexpr const char* doing = "comparing clocks";
  // After a barrier, no rank can fail before the blocking calls that follow.
  ranks.barrier();
  MPI_Comm channel = duplicate_of(ranks.communicator());
  trace::instant least = std::numeric_limits<trace::instant>::min();
  trace::instant most = std::numeric_limits<trace::instant>::max();
  for (int other = 1; other < ranks.size(); ++other) {
    for (int trip = 0; trip < trips; ++trip) {
      trace::instant first = 0;
      if (ranks.rank() == 0) {
        check_mpi(MPI_Recv(&first, 1, MPI_INT64_T, other, 0, channel, MPI_STATUS_IGNORE), doing);
        first = trace::clock_now();
        check_mpi(MPI_Send(&first, 1, MPI_INT64_T, other, 0, channel), doing);
      } else if (ranks.rank() == other) {
        const trace::instant asked = trace::clock_now();
        check_mpi(
            MPI_Sendrecv_replace(&first, 1, MPI_INT64_T, 0, 0, 0, 0, channel, MPI_STATUS_IGNORE),
            doing);
        least = std::max(least, first - trace::clock_now());
        most = std::min(most, first - asked);
      }
    }
  }
  check_mpi(MPI_Comm_free(&channel), doing);
  ranks.barrier();
  return least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
}

} // namespace dcl::comm
