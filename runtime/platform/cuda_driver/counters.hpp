// Counters that GPUs raise and wait for. Each lies in a page of host memory that the processes of a
// node share, so that a host can end a wait which a failed GPU never would.
#pragma once

#include <atomic>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"

namespace dcl::cuda_driver {

/// Where the host and the GPU each find a counter.
class pinned_counter : public backend::counter {
public:
  [[nodiscard]] bool has_reached(std::uint64_t awaited) const override { return *value >= awaited; }

  std::atomic<std::uint64_t>* value = nullptr;
  device_address on_device = 0;
};

backend::shared<backend::counter> share_counter(const context& in);
std::unique_ptr<backend::counter> open_counter(const context& in, const backend::shared_name& name);

/// Lets other processes stop waiting for this one, whose GPU will raise no counter again.
void abandon_own_counters();

} // namespace dcl::cuda_driver
