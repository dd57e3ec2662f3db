// Runs the start of a job on one device, with no output, for the sake of a `launch_checker`.
#pragma once

#include "runtime/executor/launch_checker.hpp"
#include "runtime/session/live_session.hpp"

namespace dcl {

/// A real run that writes nothing.
class outputless_session : public live_session {
public:
  using live_session::live_session;

private:
  void write(buffer /*named*/, buffer_id /*data*/, span /*elements*/, const shape& /*extents*/,
             const std::string& /*dataset*/, bool /*as_frame*/) override {}
  void write(scalar /*type*/, number /*value*/, const std::string& /*dataset*/,
             bool /*as_frame*/) override {}
};

class checked_session final : public outputless_session {
public:
  /// Gives the checker, which outlives the session.
  using checker_maker = std::function<launch_checker&(const roster::entry& device, history& known)>;

  checked_session(network& ranks, const declarations& declared, observer& listener,
                  const checker_maker& make);

  /// After the plan has ended, or the checker has thrown `has_enough`.
  void conclude(bool has_plan_ended);

private:
  void start() override { add_kernels(); }
};

} // namespace dcl
