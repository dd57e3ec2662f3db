// Joins an instrumented kernel and its meta-function into one program.
#pragma once

#include "runtime/verify/checked_launch.hpp"

namespace dcl {

/// `dcl_verify_kernel` takes the user's parameters, the launch's words and the ledger, and then
/// each pointer's writers, readers and marks. `has_groups` is whether launches have a local size.
std::string checking_source(const checked_kernel& kernel, bool has_groups);

/// The fault that a site is if its element is under `reduces`.
std::optional<fault_kind> fault_if_reduced(const access_site& site, reduction combined,
                                           const type& element);

} // namespace dcl
