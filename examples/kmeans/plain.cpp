// k-means on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "kmeans", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("points", 0));
    const int k = host.integer("k", host.input_extent("centres", 0));
    const int rounds = host.integer("rounds", 20);
    const int chunk_size = 1024;
    const int chunks = (n + chunk_size - 1) / chunk_size;

    host.build_kernels();
    const plain::kernel assign = host.find_kernel("assign");
    const plain::kernel tally = host.find_kernel("tally");
    const plain::kernel recentre = host.find_kernel("recentre");
    const plain::buffer points = host.allocate<float>({n, 4});
    const plain::buffer centres = host.allocate<float>({k, 4});
    const plain::buffer sums = host.allocate<float>({chunks, k, 4});
    const plain::buffer labels = host.allocate<int>({n});
    const plain::buffer counts = host.allocate<int>({chunks, k});

    host.start();
    host.load(points, "points");
    host.load(centres, "centres");
    for (int round = 0; round < rounds; ++round) {
      host.launch(assign, {points, centres, labels, n, k}, {plain::round_up(n, chunk_size)}, {128});
      host.launch(tally, {points, labels, sums, counts, n, k, chunk_size},
                  {plain::round_up(k, 32), chunks}, {32, 1});
      host.launch(recentre, {sums, counts, centres, k, chunks}, {std::int64_t{k} * 64}, {64});
    }
    host.store(centres, "centres");
    host.store(labels, "labels");
  });
}
