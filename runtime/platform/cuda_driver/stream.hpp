// CUDA's streams behind the back-end interface.
#pragma once

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"

namespace dcl::cuda_driver {

std::unique_ptr<backend::stream> make_stream(const context& in, backend::stream_options options);

} // namespace dcl::cuda_driver
