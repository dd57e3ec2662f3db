#include "compiler/base/build_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/errors.hpp"
#include "dsl/diagnostics.hpp"

namespace dcl::base {
namespace {

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  bool in_quotes = false;
  for (const char c : text) {
    if (c == '\0') throw input_error("the options hold a NUL character");
    if (c == '"') {
      in_quotes = !in_quotes;
    } else if (in_quotes || std::isspace(static_cast<unsigned char>(c)) == 0) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (in_quotes) throw input_error("a quote in the options is never closed");
  if (words.back().empty()) words.pop_back();
  return words;
}

void add_driver_option(const std::string& word, build_options& options) {
  static const std::vector<std::string> standard{"-cl-single-precision-constant",
                                                 "-cl-denorms-are-zero",
                                                 "-cl-fp32-correctly-rounded-divide-sqrt",
                                                 "-cl-opt-disable",
                                                 "-cl-mad-enable",
                                                 "-cl-no-signed-zeros",
                                                 "-cl-unsafe-math-optimizations",
                                                 "-cl-finite-math-only",
                                                 "-cl-fast-relaxed-math",
                                                 "-cl-strict-aliasing",
                                                 "-cl-kernel-arg-info",
                                                 "-w"};
  if (std::find(standard.begin(), standard.end(), word) == standard.end() &&
      !word.starts_with("-cl-nv-")) {
    const std::string hint = word.starts_with("-cl") ? dsl::suggestion(word, standard) : "";
    throw input_error(
        fmt::format("unknown build option '{}'{}", word,
                    hint.empty() ? "; the options are -D, -U, -I, -w and OpenCL's -cl-*" : hint));
  }
  if (word == "-cl-fast-relaxed-math")
    options.preprocessor.emplace_back("-D__FAST_RELAXED_MATH__=1");
  if (word == "-cl-single-precision-constant") options.language.push_back(word);
  options.driver += (options.driver.empty() ? "" : " ") + word;
}

} // namespace

std::vector<std::string> option_words(std::string_view text) {
  std::vector<std::string> joined;
  const std::vector<std::string> words = words_of(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = joined.emplace_back(words[i]);
    if (word != "-D" && word != "-U" && word != "-I") continue;
    if (++i == words.size()) throw input_error(fmt::format("'{}' needs a value after it", word));
    word += words[i];
  }
  return joined;
}

build_options parse_build_options(std::string_view text) {
  build_options options;
  for (const std::string& word : option_words(text)) {
    if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I")) {
      options.preprocessor.push_back(word);
    } else if (!word.starts_with("-cl-std=")) {
      add_driver_option(word, options);
    } else if (word != "-cl-std=CL1.1" && word != "-cl-std=CL1.2") {
      throw input_error(fmt::format("'{}' is not supported: kernels are OpenCL C 1.2", word));
    }
  }
  return options;
}

} // namespace dcl::base
