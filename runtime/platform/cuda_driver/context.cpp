#include "runtime/platform/cuda_driver/context.hpp"

#include <utility>

#include "runtime/platform/cuda_driver/cuda.hpp"

namespace dcl::cuda_driver {
namespace {

/// Whether dcl has the calling thread, and what context that had before.
thread_local bool has_entered = false;
thread_local context_handle callers_context = nullptr;

} // namespace

const driver_api& context::enter() const {
  const driver_api& api = driver();
  if (!std::exchange(has_entered, true)) api.current_context(&callers_context);
  api.enter_context(handle);
  return api;
}

void restore_callers_context() {
  if (std::exchange(has_entered, false)) driver().enter_context(callers_context);
}

} // namespace dcl::cuda_driver
