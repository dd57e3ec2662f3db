// The run behind `dcl tune`: on one device, with no output, and only as far as it needs.
#pragma once

#include "runtime/session/live_session.hpp"
#include "runtime/tune/tuner.hpp"

namespace dcl {

class tuning_session final : public live_session {
public:
  tuning_session(network& ranks, const declarations& declared, observer& listener);

  /// After the plan has ended, or has thrown `tuner::has_enough`. Throws run_error if the winners
  /// cannot be kept.
  void conclude(bool has_plan_ended);
  [[nodiscard]] bool is_on_gpu() const { return executor_.workers().entries.front().is_gpu; }

private:
  void start() override;
  void write(buffer /*named*/, buffer_id /*data*/, span /*elements*/, const shape& /*extents*/,
             const std::string& /*dataset*/, bool /*as_frame*/) override {}
  void write(scalar /*type*/, number /*value*/, const std::string& /*dataset*/,
             bool /*as_frame*/) override {}

  tuner tuner_;
};

} // namespace dcl
