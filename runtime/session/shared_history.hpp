// A job's view of the history. Only the first rank touches the file.
#pragma once

#include "runtime/history/history.hpp"
#include "runtime/session/settings.hpp"

namespace dcl {

/// Every rank calls this, and gets the same.
history history_of_job(network& ranks, const job_description& job, const job_settings& settings,
                       observer& listener);

/// Does nothing on other ranks, and never fails.
void add_to_history(network& ranks, const history& news, const job_settings& settings,
                    observer& listener);

} // namespace dcl
