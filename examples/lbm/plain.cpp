// The lattice Boltzmann fluid on one device, without dcl.
#include "examples/support/plain.hpp"

#include <array>

int main(int argc, char** argv) {
  return plain::run(argc, argv, "lbm", [](plain::host& host) {
    const int nx = host.integer("nx", host.input_extent("flow", 2));
    const int ny = host.integer("ny", host.input_extent("flow", 1));
    const int nz = host.integer("nz", host.input_extent("flow", 0));
    const int steps = host.integer("steps", 100);
    const auto omega = static_cast<float>(1 / (3 * host.real("viscosity", 0.1) + 0.5));
    const std::array n{nx, ny, nz, 0};
    const plain::extents items{plain::round_up(nx, 32), plain::round_up(ny, 4), nz};
    const plain::extents group{32, 4, 1};

    host.build_kernels();
    const plain::kernel prepare = host.find_kernel("prepare");
    const plain::kernel stream_and_collide = host.find_kernel("stream_and_collide");
    const plain::kernel measure = host.find_kernel("measure");
    plain::buffer f = host.allocate<float>({19, nz, ny, nx});
    plain::buffer next = host.allocate<float>({19, nz, ny, nx});
    const plain::buffer flow = host.allocate<float>({nz, ny, nx, 4});

    host.start();
    host.load(flow, "flow");
    host.launch(prepare, {flow, f, n}, items, group);
    for (int step = 0; step < steps; ++step) {
      host.launch(stream_and_collide, {f, next, n, omega}, items, group);
      std::swap(f, next);
    }
    host.launch(measure, {f, flow, n}, items, group);
    host.store(flow, "flow");
  });
}
