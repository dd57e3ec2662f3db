// The reducer, which takes sums and extremes on the device that holds the data.
#pragma once

#include "runtime/execution/device/device_buffer.hpp"
#include "runtime/execution/device/partial_reduction.hpp"
#include "runtime/execution/device/staging.hpp"

namespace dcl::device {

class reducer {
public:
  explicit reducer(device_context& on);

  /// Adds the runs that are long enough to be worth a launch, and returns the other elements. A
  /// device without doubles or 64-bit atomics leaves them all.
  regions::region add_long_runs(const device_buffer& from, const regions::region& elements,
                                partial_reduction& into);

private:
  void read_back(const backend::memory& results);
  void add_run(const device_buffer& from, span run, partial_reduction& into);
  backend::kernel& kernel_for(const partial_reduction& taken);

  device_context& device_;
  bool is_able_;
  std::size_t group_size_;
  std::size_t most_groups_;
  std::map<std::pair<scalar, bool>, backend::kernel_ptr> kernels_;
  backend::memory_ptr results_;
  /// Sums of reals are never cleared, which would cost a command. What one adds is the change.
  backend::memory_ptr deposits_;
  std::vector<std::uint64_t> deposited_;
  std::vector<int64_t> read_back_;
  /// These two are for a device that `reaches_pinned_memory`.
  backend::kernel_ptr fetcher_;
  pinned_results fetched_;
};

} // namespace dcl::device
