// Blocked LU on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "lu", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("points", 0));
    const auto noise = static_cast<float>(host.real("noise", 0.5));
    const int keep = host.integer("keep", n);
    const int tile = 16;
    const plain::extents group{tile, tile};

    host.build_kernels();
    const plain::kernel assemble = host.find_kernel("assemble");
    const plain::kernel factor_pivot = host.find_kernel("factor_pivot");
    const plain::kernel solve_row = host.find_kernel("solve_row");
    const plain::kernel solve_column = host.find_kernel("solve_column");
    const plain::kernel update = host.find_kernel("update");
    const plain::buffer points = host.allocate<float>({n, 2});
    const plain::buffer a = host.allocate<float>({n, n});

    host.start();
    host.load(points, "points");
    host.launch(assemble, {points, a, n, noise}, {n, n}, group);
    for (int k = 0; k < n; k += tile) {
      const int rest = n - k - tile;
      host.launch(factor_pivot, {a, n, k}, group, group);
      if (rest == 0) break;
      host.launch(solve_row, {a, n, k}, {rest, tile}, group);
      host.launch(solve_column, {a, n, k}, {tile, rest}, group);
      host.launch(update, {a, n, k}, {rest, rest}, group);
    }
    host.store(a.first(keep), "factors");
  });
}
