// The chip on one device, without dcl.
#include "examples/support/plain.hpp"

#include <algorithm>

struct chip {
  float conduction;
  float cooling;
  float heating;
  float ambient;
};

int main(int argc, char** argv) {
  return plain::run(argc, argv, "hotspot", [](plain::host& host) {
    const int rows = host.integer("rows", host.input_extent("power", 0));
    const int columns = host.integer("columns", host.input_extent("power", 1));
    const int steps = host.integer("steps", 600);
    const int depth = host.integer("depth", 2);
    const chip given{static_cast<float>(host.real("conduction", 0.2)),
                     static_cast<float>(host.real("cooling", 0.002)),
                     static_cast<float>(host.real("heating", 0.1)),
                     static_cast<float>(host.real("ambient", 45))};
    const int inner = 16 - 2 * depth;
    const plain::extents items{plain::round_up(columns, inner) / inner * 16,
                               plain::round_up(rows, inner) / inner * 16};

    host.build_kernels();
    const plain::kernel conduct = host.find_kernel("conduct");
    plain::buffer temperature = host.allocate<float>({rows, columns});
    plain::buffer next = host.allocate<float>({rows, columns});
    const plain::buffer power = host.allocate<float>({rows, columns});

    host.start();
    host.load(power, "power");
    host.fill(temperature, &given.ambient);
    for (int done = 0; done < steps; done += depth) {
      const int taken = std::min(depth, steps - done);
      host.launch(conduct, {temperature, power, next, rows, columns, given, depth, taken}, items,
                  {16, 16});
      std::swap(temperature, next);
    }
    host.store(temperature, "temperature");
  });
}
