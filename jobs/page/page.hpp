// A run as one web page, which has no script and needs no other file.
#pragma once

#include "jobs/page/saved_trace.hpp"
#include "jobs/page/time_use.hpp"

namespace dcl::page {

/// A trace must be of the same run, and hold the `ranks_to_draw`.
std::string page_of(const saved_report& report, const run_use& use,
                    const std::optional<saved_trace>& trace);

} // namespace dcl::page
