// The report's keys on throughput, balance, the background and what bounds the run.
#pragma once

#include "core/json.hpp"
#include "runtime/run/setup/run_figures.hpp"

namespace dcl::program {

/// The report has its `per_rank` already.
void add_schedule(json& report, const std::vector<setup::run_figures>& ranks);

} // namespace dcl::program
