// The stars on one device, without dcl.
#include "examples/support/plain.hpp"

struct settings {
  int count;
  float dt;
  float softening;
};

int main(int argc, char** argv) {
  return plain::run(argc, argv, "nbody", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("position", 0));
    const int steps = host.integer("steps", 200);
    const settings given{n, static_cast<float>(host.real("dt", 0.04)),
                         static_cast<float>(host.real("softening", 0.1))};
    const plain::local_bytes block{sizeof(float) * 4 * 64};

    host.build_kernels();
    const plain::kernel advance = host.find_kernel("advance");
    plain::buffer position = host.allocate<float>({n, 4});
    plain::buffer next = host.allocate<float>({n, 4});
    const plain::buffer velocity = host.allocate<float>({n, 4});

    host.start();
    host.load(position, "position");
    host.load(velocity, "velocity");
    for (int step = 0; step < steps; ++step) {
      host.launch(advance, {position, next, velocity, given, block}, {plain::round_up(n, 64)},
                  {64});
      std::swap(position, next);
    }
    host.store(position, "position");
    host.store(velocity, "velocity");
  });
}
