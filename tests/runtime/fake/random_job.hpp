// A random job on a random fake cluster, through the real pipeline, planner and executor.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace dcl::fake {

/// By feature, how many jobs have used it.
using features_used = std::map<std::string, int>;

/// Throws `violation` for a hazard, or for any value that differs from the job's on one plain
/// array.
void run_random_job(unsigned seed, features_used& used);

} // namespace dcl::fake
