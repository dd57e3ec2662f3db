// The sound wave on one device, without dcl.
#include "examples/support/plain.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "stencil3d", [](plain::host& host) {
    const int nx = host.integer("nx", host.input_extent("p", 2));
    const int ny = host.integer("ny", host.input_extent("p", 1));
    const int nz = host.integer("nz", host.input_extent("p", 0));
    const int steps = host.integer("steps", 110);

    host.build_kernels();
    const plain::kernel propagate = host.find_kernel("propagate");
    plain::buffer p = host.allocate<float>({nz, ny, nx});
    plain::buffer old = host.allocate<float>({nz, ny, nx});
    const plain::buffer courant = host.allocate<float>({nz, ny, nx});

    host.start();
    host.load(courant, "courant");
    host.load(p, "p");
    host.load(old, "p");
    for (int step = 0; step < steps; ++step) {
      host.launch(propagate, {p, old, courant, nx, ny, nz},
                  {plain::round_up(nx, 16), plain::round_up(ny, 4), nz}, {16, 4, 1});
      std::swap(p, old);
    }
    host.store(p, "p");
  });
}
