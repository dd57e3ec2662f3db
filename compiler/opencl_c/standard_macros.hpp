// The macros that an OpenCL 1.2 device defines, for preprocessing without one.
#pragma once

#include <string>
#include <vector>

namespace dcl::opencl_c {

/// As -D and -U options. A macro that `#if` cannot use is defined as itself: `#ifdef` sees it, and
/// it stays in the text for the driver. The integer limits, which the standard fixes, have values.
std::vector<std::string> standard_macros();

} // namespace dcl::opencl_c
