// The ranks' devices, described as one. Every rank makes these calls, and the first gets the
// result.
#pragma once

#include "icd/protocol/to_ranks.hpp"
#include "runtime/execution/executor/executor.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::serve {

/// Memory and compute units are totals, and limits are the least of any device's.
decltype(to_ranks::welcome::facts) describe_as_one(comm::network& ranks,
                                                   executor::executor& devices);

/// Has every device's driver build the source, unless it has done so on that node before.
to_ranks::driver_verdict build_everywhere(comm::network& ranks, executor::executor& devices,
                                          const source_description& source,
                                          const std::vector<std::string>& kernels);

} // namespace dcl::serve
