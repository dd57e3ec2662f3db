// The findings of `dcl doctor`, which its command and its ranks both print.
#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string>

#include "core/errors.hpp"

namespace dcl {

class checkup {
public:
  static void say(std::string_view subject, std::string_view fact) {
    fmt::print("{:<10}{}\n", subject, fact);
    // Other programs print between these lines.
    std::fflush(stdout);
  }

  /// The text's first line says what is wrong, and the others the remedy.
  void complain(std::string_view text) {
    for (std::string_view subject = "PROBLEM"; !text.empty(); subject = "") {
      const std::string_view line = text.substr(0, text.find('\n'));
      say(subject, line);
      text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    code = exit_code::run_failed;
  }

  int code = exit_code::done;
};

} // namespace dcl
