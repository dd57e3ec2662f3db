// One rank's real run of a plan: on devices, with other ranks, an output and checkpoints.
#pragma once

#include <chrono>

#include "runtime/session/run_figures.hpp"
#include "runtime/session/session.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {

class background;
class checkpoints;
class job_meter;
class steering;
class verifier;

/// A base, so that it is made before the session that uses it.
struct live_parts {
  live_parts(network& ranks, const declarations& declared, observer& listener);

  history known_;
  executor executor_;
  network_post post_;
};

/// After an exception it must not be destroyed, since devices and the network may still be using
/// its memory. Only a job that had run its last statement before has started nothing.
class live_session : protected live_parts, public session {
public:
  /// Opens the devices. All three outlive the session.
  live_session(network& ranks, const declarations& declared, observer& listener);
  ~live_session() override;

  /// After the plan's last statement: runs what is left, and publishes the output.
  virtual run_figures finish();
  [[nodiscard]] run_figures figures(run_figures::outcome how);
  /// After a planned stop, on every rank: ends the transfers under way.
  void abandon() { executor_.abandon(steps_.following_step()); }
  /// After an error in a statement, which every rank meets: runs the blocks that came before it,
  /// for the sake of their lines. Throws if one of those has an error of its own.
  void wind_down();

protected:
  /// Returns when every step so far has been run.
  void catch_up();
  void start() override;
  void run_block(const background_block& block, const block_body& body, place& where) override;
  /// Starts every step so far on the devices.
  void hand_over();
  /// Between these, the rank's thread is in a host program's code, and the background has the
  /// devices.
  void go_away();
  void come_back();

  network& ranks_;

private:
  void wait_for(const void* cell) override;
  void bring_back(buffer name) override;
  void mark() override;
  void write(buffer named, buffer_id data, span elements, const shape& extents,
             const std::string& dataset, bool as_frame) override;
  void write(scalar type, number value, const std::string& dataset, bool as_frame) override;
  number summarise(summary::kind wanted, buffer of, const region& elements) override;
  void start_verifying();
  void after_step();
  void note_progress();
  [[nodiscard]] double seconds_so_far() const;

  std::optional<output> output_;
  /// Null for a job that has none.
  std::unique_ptr<checkpoints> checkpoints_;
  std::unique_ptr<verifier> verifier_;
  /// Null unless the job is run for its results.
  std::unique_ptr<steering> steering_;
  std::unique_ptr<job_meter> meter_;
  /// Null until a block is reached.
  std::unique_ptr<background> background_;
  progress_log progress_;
  instant away_since_ = 0;

  std::optional<std::chrono::steady_clock::time_point> started_;
  std::optional<std::chrono::steady_clock::time_point> ended_;
  double build_seconds_at_start_ = 0;
  /// Since then, as `note_progress` last saw.
  double seconds_building_ = 0;
};

} // namespace dcl
