// `dcl verify`: checks a job's launches against their meta-functions, on one device.
#pragma once

#include "runtime/run/session/device_session.hpp"

namespace dcl::verify {

/// A launch runs plainly only if one that was checked is known to have made the very same accesses.
class verifier final : public session::session_part, executor::launch_runner {
public:
  /// Throws input_error for a job of several ranks. The session outlives it.
  explicit verifier(session::device_session& on);
  ~verifier() override;

private:
  struct state;

  void begin() override;
  /// Throws run_error if there were faults, and else gives a summary.
  void conclude() override;
  /// Throws run_error after a fault that leaves the job's values meaningless.
  void run(const executor::worker_list& workers, const executor::invocation& current) override;
  /// Returns whether it has run the launch, with its checks.
  bool has_checked(executor::worker& on, const executor::invocation& current);

  session::device_session& on_;
  std::unique_ptr<state> state_;
};

} // namespace dcl::verify
