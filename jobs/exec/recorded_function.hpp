// An interpreter that makes the calls on `meta` that a plan's C++ would, since no C++ is compiled
// for a host program.
#pragma once

#include "compiler/driver/host_kernels.hpp"

namespace dcl::exec {

/// Null if the kernel has no meta-function. Throws input_error if that passes a limit.
std::shared_ptr<const clauses::meta_function> recorded_function(const driver::host_kernel& kernel);

} // namespace dcl::exec
