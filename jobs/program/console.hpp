// What a running job shows: its prints on standard output, and the rest on standard error.
#pragma once

#include <chrono>

#include "runtime/run/setup/observer.hpp"

namespace dcl::program {

/// On a terminal, progress is a bar that is redrawn. In a log it is a line at growing intervals.
/// A short run shows neither.
class console final : public setup::observer {
public:
  /// Only one rank of a job speaks.
  console(bool speaks, bool informs, bool shows_progress = true);

  void progress(double fraction) override;
  void print(const std::string& line) override;
  void warn(const std::string& text) override;
  void inform(const std::string& text) override;
  void clear_bar();

private:
  using clock = std::chrono::steady_clock;

  void show(double fraction, double elapsed, double left);

  bool speaks_;
  bool informs_;
  bool shows_progress_;
  /// 0 unless standard error is a terminal.
  int columns_;
  bool has_bar_ = false;
  bool has_lost_lines_ = false;
  std::int64_t launches_ = 0;
  clock::time_point started_;
  clock::time_point next_shown_;
  /// When the outermost loop under way began in this run, and how far it was then and at the last
  /// launch.
  clock::time_point loop_started_;
  double first_fraction_ = 0;
  double last_fraction_ = -1;
};

/// "45 s", "3 min 20 s", "2 h 05 min".
std::string duration_text(double seconds);

} // namespace dcl::program
