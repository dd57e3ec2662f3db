// One rank's real run of a plan: on devices, with other ranks, an output and checkpoints.
#pragma once

#include <chrono>

#include "runtime/session/run_figures.hpp"
#include "runtime/session/session.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {

class checkpoints;
class dispatching;
class job_meter;
class verifier;

/// A base, so that it is made before the session that uses it.
struct live_parts {
  live_parts(network& ranks, const declarations& declared, observer& listener);

  history known_;
  executor executor_;
  network_post post_;
};

/// After an exception it must not be destroyed, since devices and the network may still be using
/// its memory. Only a job that had finished before has started nothing.
class live_session : protected live_parts, public session {
public:
  /// Opens the devices. All three outlive the session.
  live_session(network& ranks, const declarations& declared, observer& listener);
  ~live_session() override;

  /// After the plan's last statement: runs what is left, and publishes the output.
  run_figures finish();
  [[nodiscard]] run_figures figures(run_figures::outcome how) const;

protected:
  /// Returns when every step so far has been run.
  void catch_up();

private:
  void start() override;
  void mark() override;
  void write(buffer named, buffer_id data, span elements, const shape& extents,
             const std::string& dataset, bool as_frame) override;
  void write(scalar type, number value, const std::string& dataset, bool as_frame) override;
  number summarise(summary::kind wanted, buffer of, const region& elements) override;
  void build_kernels();
  void start_verifying();
  void start_dispatching();

  network& ranks_;
  std::optional<output> output_;
  /// Null for a job that has none.
  std::unique_ptr<checkpoints> checkpoints_;
  std::unique_ptr<verifier> verifier_;
  std::unique_ptr<dispatching> dispatching_;
  std::unique_ptr<job_meter> meter_;

  std::optional<std::chrono::steady_clock::time_point> started_;
  std::optional<std::chrono::steady_clock::time_point> ended_;
  double build_seconds_at_start_ = 0;
};

} // namespace dcl
