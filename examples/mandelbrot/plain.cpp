// The Mandelbrot set on one device, without dcl.
#include "examples/support/plain.hpp"

#include <array>

int main(int argc, char** argv) {
  return plain::run(argc, argv, "mandelbrot", [](plain::host& host) {
    const int width = host.integer("width", 1536);
    const int height = host.integer("height", 1280);
    const int limit = host.integer("limit", 500);
    const std::array centre{static_cast<float>(host.real("centre_x", -0.7)),
                            static_cast<float>(host.real("centre_y", 0))};
    const auto pixel = static_cast<float>(host.real("span", 3) / width);
    const int bands = host.integer("bands", 64);

    host.build_kernels();
    const plain::kernel escape = host.find_kernel("escape");
    const plain::buffer counts = host.allocate<int>({height, width});

    host.start();
    host.launch(escape, {counts, width, height, bands, centre, pixel, limit},
                {plain::round_up(width, 64), plain::round_up(height, bands)}, {64, 1});
    host.store(counts, "counts");
  });
}
