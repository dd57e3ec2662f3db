// Bitonic sort on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "bitonic", [](plain::host& host) {
    const int bits = host.integer("bits", 20);
    const std::int64_t n = std::int64_t{1} << bits;
    const auto seed = static_cast<std::uint32_t>(host.integer("seed", 1));
    const int keep = host.integer("keep", n);

    host.build_kernels();
    const plain::kernel generate = host.find_kernel("generate");
    const plain::kernel far_pass = host.find_kernel("far_pass");
    const plain::kernel near_passes = host.find_kernel("near_passes");
    const plain::buffer keys = host.allocate<std::uint32_t>({n});

    host.start();
    host.launch(generate, {keys, seed}, {n}, {256});
    for (int stage = 1; stage <= bits; ++stage) {
      for (int pass = stage - 1; pass >= 9; --pass) {
        host.launch(far_pass, {keys, 1U << stage, 1U << pass}, {n / 2}, {256});
      }
      host.launch(near_passes, {keys, 1U << stage}, {n / 2}, {256});
    }
    host.store(keys.first(keep), "sorted");
  });
}
