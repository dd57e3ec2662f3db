// A job's view of the history. Only the first rank touches the file.
#pragma once

#include "runtime/models/timings/history.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/run/setup/observer.hpp"
#include "runtime/run/setup/settings.hpp"

namespace dcl::setup {

/// Every rank calls this, and gets the same.
timings::history history_of_job(comm::network& ranks, const job_description& job,
                                const job_settings& settings, observer& listener);

/// Does nothing on other ranks, and never fails.
void add_to_history(comm::network& ranks, const timings::history& news,
                    const job_settings& settings, observer& listener);

} // namespace dcl::setup
