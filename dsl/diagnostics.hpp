// The errors and warnings about one spec, gathered so that they can be shown together.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "dcl/plan/description.hpp"

namespace dcl::dsl {

/// Keeps only the first error at each place, so that a def is faulted once however often it is
/// called.
class diagnostics {
public:
  void error(spec_location where, const std::string& message);
  void warning(spec_location where, const std::string& message);
  /// An error that is worded in full, as it is not in the spec: in a kernel's file, or an option.
  void error_elsewhere(std::string text);

  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Whether no more errors will be kept.
  [[nodiscard]] bool is_full() const;
  /// Those from elsewhere, then the spec's in the order of its text.
  [[nodiscard]] std::string render(std::string_view path, std::string_view text) const;

private:
  /// By line, column and severity.
  std::map<std::tuple<int, int, std::string_view>, std::string> placed_;
  std::vector<std::string> elsewhere_;
  std::size_t errors_ = 0;
};

/// "; did you mean 'x'?" if a candidate is close to `name`, and otherwise "".
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

} // namespace dcl::dsl
