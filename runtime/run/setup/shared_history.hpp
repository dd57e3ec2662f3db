// A job's view of the history. Only the first rank touches the file.
#pragma once

#include "runtime/models/history/history.hpp"
#include "runtime/platform/network/network.hpp"
#include "runtime/run/setup/observer.hpp"
#include "runtime/run/setup/settings.hpp"

namespace dcl {

/// Every rank calls this, and gets the same.
history history_of_job(network& ranks, const job_description& job, const job_settings& settings,
                       observer& listener);

/// Does nothing on other ranks, and never fails.
void add_to_history(network& ranks, const history& news, const job_settings& settings,
                    observer& listener);

} // namespace dcl
