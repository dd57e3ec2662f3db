// The errors for the promises of a meta-function that a launch has broken.
#pragma once

#include "runtime/execution/executor/worker.hpp"

namespace dcl::executor {

/// For an access of the invocation's kernel that a guard has stopped.
device::breach_watch::wording stopped_access(worker& on, const invocation& current);

/// For two parts' stores to one element of a buffer, which differ.
device::breach_watch::wording conflicting_stores(worker& on, const invocation& current,
                                                 buffer_id buffer);

} // namespace dcl::executor
