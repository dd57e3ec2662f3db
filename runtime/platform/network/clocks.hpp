// The offset between the ranks' clocks, which puts their traces on one timeline.
#pragma once

#include "runtime/platform/network/network.hpp"

namespace dcl {

/// Collective. How far the first rank's clock is ahead of this one's, to within half of the
/// quickest round trip between them. It is 0 if they may be one clock.
instant first_clock_ahead(network& ranks);

} // namespace dcl
