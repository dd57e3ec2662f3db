#include "jobs/program/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <utility>

namespace dcl::program {
namespace {

using namespace std::chrono_literals;

/// Under a launcher the terminal is out of sight, so `dcl run` passes its width.
int terminal_columns() {
  if (const char* passed = std::getenv("DCL_TERMINAL_COLUMNS"))
    return std::clamp(std::atoi(passed), 0, 1000);
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

} // namespace

std::string duration_text(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  return whole < 3600 ? fmt::format("{} min {:02} s", whole / 60, whole % 60)
                      : fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

console::console(bool speaks, bool informs, bool shows_progress)
    : speaks_(speaks),
      informs_(speaks && informs),
      shows_progress_(informs_ && shows_progress),
      columns_(terminal_columns()) {}

void console::progress(double fraction) {
  if (!shows_progress_) return;
  const clock::time_point now = clock::now();
  if (launches_++ == 0) {
    started_ = now;
    next_shown_ = now + (columns_ > 0 ? 500ms : 5s);
  }
  if (last_fraction_ < 0 || fraction <= 0 || fraction < last_fraction_) {
    loop_started_ = now;
    first_fraction_ = std::max(fraction, 0.0);
  }
  last_fraction_ = fraction;
  if (now < next_shown_) return;
  next_shown_ = now + (columns_ > 0 ? 200ms : std::min<clock::duration>(now - started_, 10min));
  const std::chrono::duration<double> in_loop = now - loop_started_;
  show(fraction, std::chrono::duration<double>(now - started_).count(),
       fraction > first_fraction_ ? in_loop.count() * (1 - fraction) / (fraction - first_fraction_)
                                  : -1);
}

void console::show(double fraction, double elapsed, double left) {
  std::string text =
      fraction >= 0
          ? fmt::format("{:.0f}% after {}", std::floor(fraction * 100), duration_text(elapsed))
          : fmt::format("{} launches after {}", launches_, duration_text(elapsed));
  if (left >= 0) text += fmt::format(", about {} left", duration_text(left));
  if (columns_ == 0) return warn(fmt::format("dcl: {}\n", text));

  constexpr int room_for_text = 52;
  if (const int width = std::min(columns_ - room_for_text, 40); width >= 10 && fraction >= 0) {
    text = fmt::format("[{:<{}}] {}", std::string(static_cast<std::size_t>(fraction * width), '#'),
                       width, text);
  }
  std::fputs(fmt::format("\r{}\x1b[K", text.substr(0, columns_ - 1)).c_str(), stderr);
  has_bar_ = true;
}

void console::clear_bar() {
  if (std::exchange(has_bar_, false)) std::fputs("\r\x1b[K", stderr);
}

void console::print(const std::string& line) {
  if (!speaks_) return;
  clear_bar();
  const std::string text = line + '\n';
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (is_written) return;
  if (errno == EPIPE) {
    // The write's own signal is for this thread alone, which has it blocked.
    kill(getpid(), SIGPIPE);
  } else if (!std::exchange(has_lost_lines_, true)) {
    warn(
        fmt::format("dcl: warning: what the job prints is being lost: {}\n", std::strerror(errno)));
  }
}

void console::warn(const std::string& text) {
  if (!speaks_) return;
  clear_bar();
  std::fputs(text.c_str(), stderr);
}

void console::inform(const std::string& text) {
  if (informs_) warn(text);
}

} // namespace dcl::program
