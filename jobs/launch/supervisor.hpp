// The supervisor, which stays with a job, and sees to how it ends. A launcher that is told to stop
// kills its ranks within seconds, so it must never hear a signal that was meant to make them save.
#pragma once

#include "jobs/launch/processes.hpp"

namespace dcl::launch {

/// From now on, a signal that asks the job to save waits for `supervise`. Programs that are started
/// meanwhile, such as the compiler, do not get it either.
void hold_stop_signals();

/// Runs `launcher`, whose ranks are `program`, and returns its exit code.
///
/// With `can_save`, SIGTERM, SIGUSR1, SIGHUP, a first SIGINT and a print to a closed pipe make the
/// ranks save and stop. Otherwise they end the job, and then this process, by that signal. A second
/// SIGINT ends both at once.
int supervise(const command_line& launcher, const std::string& program, bool can_save);

} // namespace dcl::launch
