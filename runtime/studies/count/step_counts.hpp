// The counts of a lone worker's step, or why it has none.
#pragma once

#include "runtime/models/energy/kernel_counts.hpp"
#include "runtime/studies/tune/trial_launch.hpp"

namespace dcl::count {

/// Why it cannot be counted, or "".
std::string why_uncountable(executor::worker& on, const planner::step& planned);

/// `restore` is called after each run. Throws input_error if the driver refuses the counting form.
energy::kernel_counts count_step(executor::worker& on, const executor::invocation& current,
                                 const std::function<void()>& restore);

} // namespace dcl::count
