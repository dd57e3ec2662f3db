// Nearest neighbours on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "nearest", [](plain::host& host) {
    const int m = host.integer("m", host.input_extent("sites", 0));
    const int n = host.integer("n", host.input_extent("queries", 0));

    host.build_kernels();
    const plain::kernel find_nearest = host.find_kernel("find_nearest");
    const plain::buffer sites = host.allocate<float>({m, 2});
    const plain::buffer queries = host.allocate<float>({n, 2});
    const plain::buffer nearest = host.allocate<int>({n});

    host.start();
    host.load(sites, "sites");
    host.load(queries, "queries");
    host.launch(find_nearest, {sites, queries, nearest, m, n}, {plain::round_up(n, 128)}, {128});
    host.store(nearest, "nearest");
  });
}
