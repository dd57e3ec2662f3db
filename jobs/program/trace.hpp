// A run's timeline, from all ranks.
#pragma once

#include "runtime/platform/comm/network.hpp"

namespace dcl::program {

/// Every rank calls this. The first gets every rank's timeline, on its own clock.
/// `ahead_at_start` is what `first_clock_ahead` gave before the run.
std::vector<trace::rank_timeline> gather_timelines(comm::network& ranks,
                                                   trace::instant ahead_at_start);

} // namespace dcl::program
