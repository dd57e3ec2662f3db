// What a kernel's sites mean for a buffer that it reduces into.
#pragma once

#include "runtime/studies/verify/checked_launch.hpp"

namespace dcl::verify {

std::optional<reduction> reduction_of(const checked_kernel& kernel,
                                      const checked_kernel::pointer& passed);
/// Empty for the reduction's own atomic, or if the buffer is not reduced.
std::optional<fault_kind> fault_if_reduced(const checked_kernel& kernel,
                                           const checked_kernel::pointer& passed,
                                           const access_site& site);
bool has_odd_reduction(const checked_kernel& kernel, const checked_kernel::pointer& passed);

} // namespace dcl::verify
