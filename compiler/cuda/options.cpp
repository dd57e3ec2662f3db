#include "compiler/cuda/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "compiler/base/build_options.hpp"
#include "core/errors.hpp"

namespace dcl::cuda {
namespace {

void add_definition(const std::string& word, options& to) {
  if (word.find_first_of("\r\n") != std::string::npos || word.ends_with('\\'))
    throw input_error("a macro in the options must be one line");
  const std::size_t equals = std::min(word.find('='), word.size());
  const std::string name = word.substr(2, equals - 2);
  to.definitions += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
  if (word[1] == 'U') return;
  to.definitions +=
      fmt::format("#define {} {}\n", name, equals == word.size() ? "1" : word.substr(equals + 1));
}

std::string one_of(const std::string& option, const std::string& value,
                   const std::vector<std::string>& values) {
  if (std::ranges::find(values, value) != values.end()) return value;
  throw input_error(
      fmt::format("-{} takes one of {}, not '{}'", option, fmt::join(values, ", "), value));
}

std::string architecture_named(const std::string& value) {
  const std::string number = value.substr(value.find('_') + 1);
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0; };
  if ((value.starts_with("sm_") || value.starts_with("compute_")) && number.size() >= 2 &&
      std::isdigit(static_cast<unsigned char>(number[0])) != 0 &&
      std::ranges::all_of(number, is_plain))
    return "sm_" + number;
  throw input_error(fmt::format("-arch takes a name such as sm_80, not '{}'", value));
}

} // namespace

options parse_options(std::string_view text) {
  static const std::map<std::string, bool options::*> switches{
      {"fmad", &options::fuses},
      {"ftz", &options::flushes_to_zero},
      {"prec-div", &options::has_exact_division},
      {"prec-sqrt", &options::has_exact_roots}};
  options out;
  std::map<std::string, bool> switched;
  for (const std::string& word : base::option_words(text)) {
    // nvcc takes most names after one dash or two.
    const std::size_t start = word.starts_with("--") ? 2 : word.starts_with('-') ? 1 : word.size();
    const std::size_t equals = std::clamp(word.find('='), start, word.size());
    const std::string name = word.substr(start, equals - start);
    const std::string value = word.substr(std::min(equals + 1, word.size()));
    if (word.starts_with("-D") || word.starts_with("-U")) {
      add_definition(word, out);
    } else if (word.starts_with("-I")) {
      out.include_folders.push_back(word.substr(2));
    } else if (word.size() == 3 && word >= "-O0" && word <= "-O3") {
      out.optimisation = word[2] - '0';
    } else if (name == "use_fast_math" && value.empty()) {
      out.is_fast_math = out.flushes_to_zero = true;
      out.has_exact_division = out.has_exact_roots = false;
    } else if (switches.contains(name)) {
      switched[name] = one_of(name, value, {"true", "false"}) == "true";
    } else if (name == "std") {
      out.standard = one_of(name, value, {"c++11", "c++14", "c++17", "c++20"});
    } else if (name == "arch") {
      out.architecture = architecture_named(value);
    } else {
      throw input_error(
          fmt::format("unknown build option '{}' for CUDA\nThe options are -D, -U, -I, -O0 to -O3, "
                      "--use_fast_math, -fmad=, -ftz=, -prec-div=, -prec-sqrt=, -std= and -arch=.",
                      word));
    }
  }
  for (const auto& [name, is_on] : switched) out.*switches.at(name) = is_on;
  return out;
}

} // namespace dcl::cuda
