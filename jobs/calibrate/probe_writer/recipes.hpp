// The recipes from which the power model's micro-benchmarks are drawn.
#pragma once

#include "jobs/calibrate/power_probe.hpp"

namespace dcl::probe_writer {

/// The same for a number on every machine. It has no counting form yet.
calibrate::power_probe draw_probe(int number);

} // namespace dcl::probe_writer
