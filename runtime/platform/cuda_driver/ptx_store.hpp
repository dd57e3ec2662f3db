// The PTX that NVIDIA's OpenCL compiler has made on this node. A run that finds all its kernels
// here opens no OpenCL context, which saves a third of a second and some hundred MiB of the GPU's
// memory.
#pragma once

#include <functional>
#include <string>

namespace dcl::cuda_driver {

/// `key` holds all that the PTX depends on. The text comes from `compile` if it has not been
/// stored, and a store that cannot be read or written is passed over.
std::string stored_ptx(const std::string& key, const std::function<std::string()>& compile);

} // namespace dcl::cuda_driver
