// A kernel that calls another, and so changes what it knows or notes without touching its text.
#pragma once

#include <map>

#include "runtime/devices/opencl.hpp"

namespace dcl {

constexpr const char* wrapper_name = "dcl_wrapper";

/// The entries of a wrapper's counts. A unit with a higher number shares the last.
constexpr int most_units_counted = 1024;

struct wrapping {
  /// By parameter, the integers to pass in place of the arguments.
  std::map<std::size_t, std::int64_t> constants{};
  /// If not empty, a statement that sets the `uint dcl_unit`. The wrapper then takes one more
  /// argument, in whose entries each work-group counts itself.
  std::string unit{};
};

/// Gives the multiprocessor, to NVIDIA's driver.
constexpr const char* nvidia_unit = R"(asm volatile("mov.u32 %0, %%smid;" : "=r"(dcl_unit));)";

/// The text to put after the kernel's own. `called` was built with -cl-kernel-arg-info.
std::string wrapper_text(const cl::Kernel& called, const wrapping& wanted);

} // namespace dcl
