// Prints the one-way latency in microseconds, and the bandwidth in Gbit/s, between the first rank
// and the last.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

/// The median of half a round trip, in seconds.
double one_way(int rank, int last, int bytes, int trips) {
  std::vector<char> data(bytes);
  std::vector<double> seconds;
  for (int trip = 0; trip < trips; ++trip) {
    const double start = MPI_Wtime();
    if (rank == 0) MPI_Send(data.data(), bytes, MPI_BYTE, last, 0, MPI_COMM_WORLD);
    MPI_Recv(data.data(), bytes, MPI_BYTE, last - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0) MPI_Send(data.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    seconds.push_back((MPI_Wtime() - start) / 2);
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[trips / 2];
}

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > 1 && (rank == 0 || rank == ranks - 1)) {
    constexpr int large = 4 << 20;
    const double latency = one_way(rank, ranks - 1, 8, 301);
    const double bandwidth = 8.0 * large / one_way(rank, ranks - 1, large, 7);
    if (rank == 0) std::printf("%.1f %.3f\n", 1e6 * latency, 1e-9 * bandwidth);
  }
  MPI_Finalize();
}
