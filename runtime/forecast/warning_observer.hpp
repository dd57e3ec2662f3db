// Hears a run that is only a rehearsal, whose prints and progress mean nothing to the user.
#pragma once

#include "runtime/session/settings.hpp"

namespace dcl {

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

} // namespace dcl
