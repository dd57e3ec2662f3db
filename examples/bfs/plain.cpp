// Breadth-first search on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "bfs", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("first", 0) - 1);
    const int edges = host.integer("edges", host.input_extent("neighbours", 0));
    const int origin = host.integer("origin", 0);
    const int most_levels = host.integer("most_levels", n);
    const plain::extents items{plain::round_up(n, 256)};
    const plain::extents group{256};

    host.build_kernels();
    const plain::kernel expand = host.find_kernel("expand");
    const plain::kernel settle = host.find_kernel("settle");
    const plain::buffer first = host.allocate<int>({n + 1});
    const plain::buffer neighbours = host.allocate<int>({edges});
    const plain::buffer levels = host.allocate<int>({n});
    const plain::buffer deepest = host.allocate<int>({1});
    const plain::buffer marked = host.allocate<std::uint8_t>({n});

    host.start();
    host.load(first, "first");
    host.load(neighbours, "neighbours");
    std::vector<int> at_start(n, -1);
    at_start.at(origin) = 0;
    host.write(levels, at_start.data());
    int reached = 0;
    for (int depth = 0; depth < most_levels && reached == depth; ++depth) {
      host.launch(expand, {first, neighbours, levels, marked, n, depth}, items, group);
      host.launch(settle, {marked, levels, deepest, n, depth + 1}, items, group);
      host.read(deepest, &reached);
    }
    host.store(levels, "levels");
  });
}
