// The interface through which a run speaks to its user.
#pragma once

#include <functional>
#include <string>

namespace dcl::setup {

/// Every rank has one, and the first rank's is the one that should speak.
class observer {
public:
  observer() = default;
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;
  virtual ~observer() = default;

  /// Called as each launch is queued. `fraction` is of the outermost `for`, or negative outside
  /// one.
  virtual void progress(double fraction) = 0;
  /// A line of `print`.
  virtual void print(const std::string& line) = 0;
  /// One or more whole lines.
  virtual void warn(const std::string& text) = 0;
  /// The same, for what a quiet run leaves out.
  virtual void inform(const std::string& text) = 0;
};

/// For a forecast or a trial, whose prints and progress mean nothing to the user.
class warning_observer final : public observer {
public:
  explicit warning_observer(std::function<void(const std::string&)> on_warning)
      : on_warning_(std::move(on_warning)) {}

  void progress(double /*fraction*/) override {}
  void print(const std::string& /*line*/) override {}
  void warn(const std::string& text) override { on_warning_(text); }
  void inform(const std::string& /*text*/) override {}

private:
  std::function<void(const std::string&)> on_warning_;
};

} // namespace dcl::setup
