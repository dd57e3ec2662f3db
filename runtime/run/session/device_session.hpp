// A session on this rank's real devices, with no parts and no policies yet.
#pragma once

#include "runtime/execution/executor/executor.hpp"
#include "runtime/run/session/session.hpp"

namespace dcl::session {

/// After an exception it must not be destroyed, since devices and the network may still be using
/// its memory.
struct device_session {
  /// Every rank calls this, and it opens the devices. All three outlive it.
  device_session(comm::network& ranks, const setup::declarations& declared, setup::observer& user);

  /// Starts every step so far on the devices.
  void start_steps();
  /// Returns when every step so far has been run.
  void finish_steps();

  comm::network& ranks;
  timings::history known;
  executor::executor devices;
  pipeline::network_peers others;
  session plan;
};

} // namespace dcl::session
