// The ways in which dcl fails. A message starts in lower case and has no "error:" in front.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "dcl/plan/description.hpp"

namespace dcl {

namespace exit_code {
constexpr int done = 0;
constexpr int run_failed = 1;
constexpr int bad_input = 2;
constexpr int stopped = 75;
} // namespace exit_code

/// A fault that the user can mend.
class user_error : public std::runtime_error {
public:
  user_error(int code, const std::string& message, std::optional<spec_location> where)
      : std::runtime_error(message), code(code), where(where) {}

  int code;
  /// The place in the spec. Whoever catches the error may add it. Line 0 says that it has none.
  std::optional<spec_location> where;
};

/// A bad spec, option or input.
class input_error : public user_error {
public:
  explicit input_error(const std::string& message, std::optional<spec_location> where = {})
      : user_error(exit_code::bad_input, message, where) {}
};

/// The job is sound, but could not be done: no device, a full disk.
class run_error : public user_error {
public:
  explicit run_error(const std::string& message, std::optional<spec_location> where = {})
      : user_error(exit_code::run_failed, message, where) {}
};

/// What has happened, without the place or the advice that may follow.
inline std::string first_line_of(const user_error& error) {
  const std::string text = error.what();
  return text.substr(0, text.find('\n'));
}

/// A fault in dcl itself.
class internal_error : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

inline void ensure(bool holds, const char* expectation) {
  if (!holds) throw internal_error(std::string("expected that ") + expectation);
}

/// Calls `work`, and gives `where` to any user_error from it that has no place yet. `work` may
/// change it.
template <typename Work>
decltype(auto) reporting_at(const spec_location& where, Work&& work) {
  try {
    return work();
  } catch (user_error& error) {
    if (!error.where && where.line > 0) error.where = where;
    throw;
  }
}

} // namespace dcl
