// The search for the fastest form of one launch.
#pragma once

#include "runtime/execution/executor/step_runner.hpp"
#include "runtime/execution/executor/worker.hpp"
#include "runtime/models/timings/history.hpp"
#include "runtime/platform/sensors/sensor.hpp"
#include "runtime/platform/trace/recorder.hpp"

namespace dcl::tune {

struct search_result {
  timings::kernel_form winner;
  /// For the whole launch: as it is written, in the form that it has by default, and as it won.
  double written_seconds = 0;
  double default_seconds = 0;
  double seconds = 0;
  int tried = 0;
  /// The forms that gave other bits.
  int refused = 0;
  bool is_cut_short = false;
  /// For a launch, by default and as it won. 0 unless the search aimed at energy.
  double default_joules = 0;
  double joules = 0;
};

/// Takes the width, the local size and the unrolling in turn, until the deadline. The buffers are
/// left as they were. `trial_launch::fits` must hold. With a `meter`, the few fastest forms are
/// then measured, and the one that uses least energy wins. That may throw `sensor_fault`.
search_result search_forms(executor::worker& on, const executor::invocation& current,
                           trace::instant deadline, sensors::sensor* meter);

} // namespace dcl::tune
