// Binomial options on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "binomial", [](plain::host& host) {
    const std::int64_t n = host.integer("n", host.input_extent("options", 0));
    const int steps = host.integer("steps", 512);
    const auto rate = static_cast<float>(host.real("rate", 0.03));
    const plain::local_bytes level{sizeof(float) * (steps + 1)};

    host.build_kernels();
    const plain::kernel fold_tree = host.find_kernel("fold_tree");
    const plain::buffer options = host.allocate<float>({n, 4});
    const plain::buffer prices = host.allocate<float>({n});

    host.start();
    host.load(options, "options");
    host.launch(fold_tree, {options, prices, steps, rate, level, level}, {n * 64}, {64});
    host.store(prices, "prices");
  });
}
