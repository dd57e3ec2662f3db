// The usual sum on a device. Its result depends on the order of the additions, unlike dcl's.
#pragma once

#include "examples/support/plain.hpp"

namespace plain {

class adder {
public:
  /// It builds a program of its own, so make it before the example's kernels are built.
  explicit adder(device& on);

  /// The sum of a buffer of doubles. It waits for the device.
  double sum(const buffer& terms) const;

private:
  device& device_;
  kernel add_up_;
  buffer totals_;
};

} // namespace plain
