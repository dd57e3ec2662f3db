// The histogram on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "histogram", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("atoms", 0));
    const int bins = host.integer("bins", 256);
    const plain::local_bytes own{sizeof(std::uint32_t) * bins};

    host.build_kernels();
    const plain::kernel count_pairs = host.find_kernel("count_pairs");
    const plain::buffer atoms = host.allocate<float>({n, 4});
    const plain::buffer counts = host.allocate<std::uint64_t>({bins});

    host.start();
    host.load(atoms, "atoms");
    host.launch(count_pairs, {atoms, counts, n, bins, own}, {plain::round_up(n, 128)}, {128});
    host.store(counts, "counts");
  });
}
