// Heat on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "heat", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("u", 0));
    const int steps = host.integer("steps", 500);
    const auto alpha = static_cast<float>(host.real("alpha", 0.2));

    host.build_kernels();
    const plain::kernel diffuse = host.find_kernel("diffuse");
    plain::buffer u = host.allocate<float>({n, n});
    plain::buffer v = host.allocate<float>({n, n});

    host.start();
    host.load(u, "u");
    for (int step = 0; step < steps; ++step) {
      host.launch(diffuse, {u, v, n, alpha}, {n, n});
      std::swap(u, v);
    }
    host.store(u, "u");
  });
}
