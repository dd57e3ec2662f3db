// Back-propagation on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "backprop", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("points", 0));
    const int hidden = host.integer("hidden", host.input_extent("units", 0));
    const int epochs = host.integer("epochs", 300);
    const auto step = static_cast<float>(host.real("rate", 0.5) / n);
    const int chunk_size = 512;
    const int chunks = (n + chunk_size - 1) / chunk_size;

    host.build_kernels();
    const plain::kernel forward = host.find_kernel("forward");
    const plain::kernel backward = host.find_kernel("backward");
    const plain::kernel descend = host.find_kernel("descend");
    const plain::buffer points = host.allocate<float>({n, 2});
    const plain::buffer targets = host.allocate<float>({n});
    const plain::buffer outputs = host.allocate<float>({n});
    const plain::buffer units = host.allocate<float>({hidden, 4});
    const plain::buffer gradients = host.allocate<float>({chunks, hidden, 4});
    const auto predict = [&] {
      host.launch(forward, {points, units, outputs, n, hidden}, {plain::round_up(n, chunk_size)},
                  {128});
    };

    host.start();
    host.load(points, "points");
    host.load(targets, "targets");
    host.load(units, "units");
    for (int epoch = 0; epoch < epochs; ++epoch) {
      predict();
      host.launch(backward, {points, targets, outputs, units, gradients, n, hidden, chunk_size},
                  {plain::round_up(hidden, 32), chunks}, {32, 1});
      host.launch(descend, {gradients, units, hidden, chunks, step}, {std::int64_t{hidden} * 64},
                  {64});
    }
    predict();
    host.store(units, "units");
    host.store(outputs, "outputs");
  });
}
