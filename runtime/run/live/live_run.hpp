// One rank's real run of a plan. It puts together a session on the devices, its policies, and the
// parts for the background, checkpoints and the output, and takes them from start to finish.
#pragma once

#include "runtime/files/output/output.hpp"
#include "runtime/run/session/device_session.hpp"
#include "runtime/run/setup/run_figures.hpp"

namespace dcl::policies {
class policy_set;
} // namespace dcl::policies

namespace dcl::background {
class background;
} // namespace dcl::background

namespace dcl::live {

class checkpoints;
class job_meter;

/// After an exception it must not be destroyed, as its session must not. Only a job that had run
/// its last statement before has started nothing.
class live_run final : session::session_part {
public:
  /// Opens the devices. All three outlive it. Parts that are added before `start` come first.
  live_run(comm::network& ranks, const setup::declarations& declared, setup::observer& user);
  ~live_run() override;

  /// Before the plan's first statement.
  void start();
  /// After its last: runs what is left, and publishes the output.
  setup::run_figures finish();
  [[nodiscard]] setup::run_figures figures(setup::run_figures::outcome how);
  /// After a planned stop, on every rank: ends the transfers under way.
  void abandon() { on.devices.abandon(on.plan.steps.following_step()); }
  /// After an error in a statement, which every rank meets: runs the blocks that came before it,
  /// for the sake of their lines. Throws if one of those has an error of its own.
  void wind_down();

  /// Between these, the rank's thread is in a host program's code, and the background has the
  /// devices.
  void go_away();
  void come_back();

  session::device_session on;

private:
  void store(const session::store_request& request) override;
  void after_step() override;
  void note_progress();
  [[nodiscard]] double seconds_so_far() const;
  [[nodiscard]] output::output* results() { return output_ ? &*output_ : nullptr; }

  const setup::job_settings& settings_;
  std::optional<output::output> output_;
  /// Each of these is null for a job that has no use for it.
  std::unique_ptr<checkpoints> checkpoints_;
  std::unique_ptr<policies::policy_set> policies_;
  std::unique_ptr<background::background> background_;
  std::unique_ptr<job_meter> meter_;
  trace::progress_log progress_;
  trace::instant away_since_ = 0;

  std::optional<trace::instant> started_;
  std::optional<trace::instant> ended_;
  double build_seconds_at_start_ = 0;
  /// Since then, as `note_progress` last saw.
  double seconds_building_ = 0;
};

} // namespace dcl::live
