// Takes sums and extremes where the data is.
#pragma once

#include "runtime/devices/device_buffer.hpp"
#include "runtime/devices/summary.hpp"

namespace dcl {

class summariser {
public:
  explicit summariser(device& on);

  /// Adds the runs that are long enough to be worth a launch, and returns the other elements. A
  /// device without doubles or 64-bit atomics leaves them all.
  region add_long_runs(const device_buffer& from, const region& elements, summary& into);

private:
  void add_run(const device_buffer& from, span run, summary& into);
  cl::Kernel& kernel_for(const summary& taken);

  device& device_;
  bool is_able_;
  std::size_t group_size_;
  std::size_t most_groups_;
  std::map<std::pair<scalar, bool>, cl::Kernel> kernels_;
  cl::Buffer results_;
  /// Sums of reals are never cleared, which would cost a command. What one adds is the change.
  cl::Buffer deposits_;
  std::vector<std::uint64_t> deposited_;
  std::vector<int64_t> read_back_;
};

} // namespace dcl
