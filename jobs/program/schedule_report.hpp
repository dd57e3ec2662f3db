// The report's keys on throughput, balance, the background and what bounds the run.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runtime/run/setup/run_figures.hpp"

namespace dcl {

/// The report has its `per_rank` already.
void add_schedule(nlohmann::ordered_json& report, const std::vector<run_figures>& ranks);

} // namespace dcl
