// The wording that all messages share: counts, sizes, places in a spec and near misses.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "dcl/plan/description.hpp"

namespace dcl {

/// `PATH:LINE:COLUMN: SEVERITY: MESSAGE`, then that line of `text` and a caret, each line ended.
/// Lines of `message` after its first, such as a fix, come last.
std::string message_at(std::string_view path, std::string_view text, spec_location where,
                       std::string_view severity, std::string_view message);

struct failure {
  int code = 0;
  std::string text;
};

/// What to print and return for any exception. The spec is for errors that have a place.
failure describe_failure(const std::exception& error, std::string_view spec_path = {},
                         std::string_view spec_text = {});

/// The candidate that `name` is probably a misspelling of, or "".
std::string closest_name(std::string_view name, const std::vector<std::string>& candidates);

/// "1 rank", "4 ranks".
std::string counted(std::int64_t count, std::string_view noun);

/// "512 B", "1.5 GiB".
std::string byte_size(double bytes);

} // namespace dcl
