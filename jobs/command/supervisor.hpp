// Stays with a job that saves checkpoints. A launcher that is told to stop kills its ranks within
// seconds, so it must never hear a signal that was meant to make them save.
#pragma once

#include "jobs/command/processes.hpp"

namespace dcl {

/// From now on, a signal that asks the job to save waits for `supervise`. Programs that are started
/// meanwhile, such as the compiler, do not get it either.
void hold_stop_signals();

/// Runs `launcher`, whose ranks are `program`, and returns its exit code. SIGTERM, SIGUSR1, SIGHUP
/// and a first SIGINT make the ranks save and stop. A second SIGINT ends them and this process.
int supervise(const command_line& launcher, const std::string& program);

} // namespace dcl
