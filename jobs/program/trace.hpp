// A run's timeline, from all ranks.
#pragma once

#include "runtime/platform/network/network.hpp"

namespace dcl {

/// Every rank calls this. The first gets every rank's timeline, on its own clock.
/// `ahead_at_start` is what `first_clock_ahead` gave before the run.
std::vector<rank_timeline> gather_timelines(network& ranks, instant ahead_at_start);

} // namespace dcl
