// Conjugate gradients on one device, without dcl.
#include "examples/support/plain.hpp"

#include "examples/support/adder.hpp"

int main(int argc, char** argv) {
  return plain::run(argc, argv, "cg", [](plain::host& host) {
    const int n = host.integer("n", host.input_extent("b", 0));
    const int entries = host.integer("entries", host.input_extent("values", 0));
    const double tolerance = host.real("tolerance", 1e-10);
    const int most_iterations = host.integer("most_iterations", 100000);
    const plain::extents items{plain::round_up(n, 128)};
    const plain::extents group{128};

    const plain::adder adder(host);
    host.build_kernels();
    const plain::kernel multiply = host.find_kernel("multiply");
    const plain::kernel advance = host.find_kernel("advance");
    const plain::kernel redirect = host.find_kernel("redirect");
    const plain::buffer first = host.allocate<int>({n + 1});
    const plain::buffer columns = host.allocate<int>({entries});
    const plain::buffer values = host.allocate<double>({entries});
    const plain::buffer x = host.allocate<double>({n});
    const plain::buffer r = host.allocate<double>({n});
    const plain::buffer p = host.allocate<double>({n});
    const plain::buffer q = host.allocate<double>({n});
    const plain::buffer partial = host.allocate<double>({items[0] / 128});

    host.start();
    host.load(first, "first");
    host.load(columns, "columns");
    host.load(values, "values");
    host.load(r, "b");
    host.launch(advance, {p, q, x, r, partial, n, 0.0}, items, group);
    double squared = adder.sum(partial);
    const double goal = tolerance * tolerance * squared;
    double beta = 0;
    int iterations = 0;
    for (; squared > goal && iterations < most_iterations; ++iterations) {
      host.launch(redirect, {r, p, n, beta}, items, group);
      host.launch(multiply, {first, columns, values, p, q, partial, n}, items, group);
      host.launch(advance, {p, q, x, r, partial, n, squared / adder.sum(partial)}, items, group);
      const double next = adder.sum(partial);
      beta = next / squared;
      squared = next;
    }
    host.store(x, "x");
    host.store_value(iterations, "iterations");
  });
}
