// The build options that leave a driver free to round as it likes. It then rounds by the shape of
// the code around the arithmetic, and on a CPU by that of the work-group too.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace dcl {

constexpr std::array<std::string_view, 5> fast_maths_options{
    "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only", "-cl-fast-relaxed-math"};

inline std::string without_option(std::string options, std::string_view unwanted) {
  for (std::size_t at = 0; (at = options.find(unwanted)) != std::string::npos;)
    options.erase(at, unwanted.size());
  return options;
}

/// The options only permit, so a build without them is as valid.
inline std::string without_fast_maths(std::string options) {
  for (const std::string_view unwanted : fast_maths_options)
    options = without_option(std::move(options), unwanted);
  return options;
}

inline bool has_fast_maths(const std::string& options) {
  return without_fast_maths(options) != options;
}

} // namespace dcl
