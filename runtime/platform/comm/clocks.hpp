// The offset between the ranks' clocks, which puts their traces on one timeline.
#pragma once

#include "runtime/platform/comm/network.hpp"

namespace dcl::comm {

/// Collective. How far the first rank's clock is ahead of this one's, to within half of the
/// quickest round trip between them. It is 0 if they may be one clock.
trace::instant first_clock_ahead(network& ranks);

} // namespace dcl::comm
