// The matrix product on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "matmul", [](plain::host& host) {
    const int tile = host.integer("tile", 16);
    const int m = host.integer("m", host.input_extent("a", 0));
    const int k = host.integer("k", host.input_extent("a", 1));
    const int n = host.integer("n", host.input_extent("b", 1));

    host.build_kernels("-DTILE=" + std::to_string(tile));
    const plain::kernel multiply = host.find_kernel("multiply");
    const plain::buffer a = host.allocate<float>({m, k});
    const plain::buffer b = host.allocate<float>({k, n});
    const plain::buffer c = host.allocate<float>({m, n});

    host.start();
    host.load(a, "a");
    host.load(b, "b");
    host.launch(multiply, {a, b, c, m, k, n}, {plain::round_up(n, tile), plain::round_up(m, tile)},
                {tile, tile});
    host.store(c, "c");
  });
}
