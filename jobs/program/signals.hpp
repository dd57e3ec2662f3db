// A rank's signal handlers, which stop a job in order or name a crash.
#pragma once

namespace dcl::program {

/// Call it before any thread starts. The signals are then blocked in all threads, so they interrupt
/// no call, and the handlers that OpenCL drivers install never see them.
///
/// With `can_save`, SIGTERM, SIGUSR1, a first SIGINT and a print to a closed pipe ask the job to
/// stop. Otherwise they end the rank, without its drafts.
void listen_for_signals(bool can_save);
bool is_asked_to_stop();

} // namespace dcl::program
