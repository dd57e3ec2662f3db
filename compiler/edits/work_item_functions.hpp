// All the OpenCL C that dcl adds to a user's source. `prefix` starts each name that it adds.
#pragma once

#include <string>

#include "compiler/opencl_c/outline.hpp"

namespace dcl::edits {

/// Whether it is a work-item function, such as `get_local_size`, that takes a dimension.
bool takes_dimension(const std::string& function);
/// Whether this built-in function gives a part of a launch other values than it gives the whole.
bool differs_in_parts(const std::string& function);

/// The name of the `ulong16` that describes the launch, and its declaration as a parameter.
std::string launch_name(const std::string& prefix);
std::string launch_parameter(const std::string& prefix);

/// The whole launch's value of `function`, for a dimension of 0, 1 or 2.
std::string whole_launch_value(const std::string& function, unsigned dimension,
                               const std::string& prefix);

/// The low 32 bits of the whole launch's `get_global_id(0)`, worked out in 32 bits. A CPU's
/// compiler then counts a vector of work-items in lanes half as wide.
std::string narrow_first_id(const std::string& prefix);

/// Defines `prefix + function`, which takes any dimension and then the launch.
std::string whole_launch_helper(const std::string& function, const std::string& prefix);

/// Defines `prefix + function`, which is the driver's own for the first three dimensions.
std::string any_dimension_helper(const std::string& function, const std::string& prefix);

/// The pointer `name`, moved back by `shift` units. It converts to the pointer's own type.
std::string rebased(const std::string& name, const std::string& shift,
                    const opencl_c::global_pointer& pointer);

} // namespace dcl::edits
