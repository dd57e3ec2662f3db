// The text of a plan's body, as it is written line by line.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

namespace dcl::emitter {

class plan_text {
public:
  /// Some statements of a long plan, as a function of their own. A C++ compiler's time grows with
  /// the square of a function's length.
  struct part {
    bool is_open = false;
    /// Where in the text the names go that must outlive it.
    std::size_t start = 0;
    std::size_t lines_outside = 0;
  };

  [[nodiscard]] const std::string& whole() const { return text_; }

  template <typename... Values>
  void line(fmt::format_string<Values...> pattern, Values&&... values) {
    text_.append(2 * depth, ' ');
    text_ += fmt::format(pattern, std::forward<Values>(values)...) + '\n';
    ++lines_in_function_;
  }

  /// Puts the lines that follow under a condition, or under none.
  void guard(const std::string& condition) {
    if (condition == open_guard) return;
    if (!open_guard.empty()) {
      --depth;
      line("}}");
    }
    open_guard = condition;
    if (open_guard.empty()) return;
    line("if ({}) {{", open_guard);
    ++depth;
  }

  /// Before each statement of a block, and with false after its last: opens and closes the block's
  /// parts so that no function grows long.
  void continue_block(part& current, bool can_be_in_part) {
    constexpr std::size_t most_lines = 64;
    if (current.is_open && (!can_be_in_part || lines_in_function_ > most_lines)) {
      guard("");
      --depth;
      lines_in_function_ = current.lines_outside;
      line("}});");
      current.is_open = false;
    }
    if (current.is_open || !can_be_in_part || lines_in_function_ <= most_lines) return;
    guard("");
    const std::size_t start = text_.size();
    line("dcl::out_of_line([&] {{");
    ++depth;
    current = {true, start, std::exchange(lines_in_function_, 0)};
  }

  void declare_before(part& current, const std::string& declaration) {
    const std::string added = std::string(2 * (depth - 1), ' ') + declaration + '\n';
    text_.insert(std::exchange(current.start, current.start + added.size()), added);
  }

  std::size_t depth = 1;
  /// A statement under a guard sets this aside, since its own blocks have guards of their own.
  std::string open_guard;

private:
  std::string text_;
  std::size_t lines_in_function_ = 0;
};

} // namespace dcl::emitter
