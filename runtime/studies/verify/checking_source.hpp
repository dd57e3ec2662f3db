// The writer that joins an instrumented kernel and its meta-function into one program.
#pragma once

#include "runtime/studies/verify/checked_launch.hpp"

namespace dcl::verify {

/// `dcl_verify_kernel` takes the user's parameters, the launch's words, the ledger, the record of
/// written local memory, and then each pointer's writers, readers and marks. `has_groups` is
/// whether launches have a local size.
std::string checking_source(const checked_kernel& kernel, bool has_groups);

} // namespace dcl::verify
