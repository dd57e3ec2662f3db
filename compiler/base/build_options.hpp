// A source's `options`, sorted into those that dcl applies and those that the driver gets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dcl::base {

struct build_options {
  /// -D, -U and -I, each as one word.
  std::vector<std::string> preprocessor;
  /// Those that change what the text means, so that Clang needs them as well as the driver.
  std::vector<std::string> language;
  std::string driver;
};

/// Blanks part the options, except in quotes. -D, -U and -I are joined to their values.
std::vector<std::string> option_words(std::string_view text);

/// Throws input_error for an unknown option.
build_options parse_build_options(std::string_view text);

} // namespace dcl::base
