// One rank's run of a plan's `run` block: what stands behind the calls on `job`.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "runtime/session/copier.hpp"
#include "runtime/session/declarations.hpp"
#include "runtime/session/plan_state.hpp"
#include "runtime/session/run_figures.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {

class checkpoints;

/// After an exception it must not be destroyed, since devices and the network may still be using
/// its memory. Only a job that had finished before has started nothing.
class session {
public:
  /// Opens the devices. All three outlive the session.
  session(network& ranks, const declarations& declared, observer& listener);
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session();

  /// After the plan's last statement: runs what is left, and publishes the output.
  run_figures finish();
  [[nodiscard]] run_figures figures(run_figures::outcome how) const;
  /// After a failure: what the job printed before it is still shown.
  void print_waiting_lines() { steps_.print_waiting_lines(); }

private:
  friend class job;
  friend class loop;
  friend class kept;

  [[nodiscard]] buffer_id data_of(buffer name) const { return data_of_[index_of(name)]; }
  [[nodiscard]] const std::string& name_of(buffer name) const {
    return declared_.buffers[index_of(name)].name;
  }
  [[nodiscard]] strided_slice resolve(const slice& written) const;
  void start();
  void build_kernels();
  /// Between two passes of the innermost loop.
  void mark();
  /// Once for each place.
  void warn(place where, const std::string& text);
  void report_uncut(kernel launched, const std::string& reason);
  void write(const slice& from, const std::string& dataset, bool as_frame);
  void write(scalar type, number value, const std::string& dataset, bool as_frame);
  number summarise(summary::kind wanted, const slice& of);

  network& ranks_;
  const declarations& declared_;
  observer& observer_;
  executor executor_;
  pipeline steps_;
  copier copier_{steps_};
  std::optional<output> output_;
  /// Null for a job that has none.
  std::unique_ptr<checkpoints> checkpoints_;

  /// By buffer name.
  std::vector<buffer_id> data_of_;
  std::deque<launcher> launchers_;
  std::set<kernel> reported_uncut_;
  std::set<std::pair<int, int>> warned_at_;

  plan_state state_;
  std::optional<std::chrono::steady_clock::time_point> started_;
  std::optional<std::chrono::steady_clock::time_point> ended_;
  double build_seconds_at_start_ = 0;
};

} // namespace dcl
