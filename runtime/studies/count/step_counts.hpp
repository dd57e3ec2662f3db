// The counts of a lone worker's step, or why it has none.
#pragma once

#include "runtime/models/energy/kernel_counts.hpp"
#include "runtime/studies/tune/trial_launch.hpp"

namespace dcl {

/// Why it cannot be counted, or "".
std::string why_uncountable(worker& on, const step& planned);

/// `restore` is called after each run. Throws input_error if the driver refuses the counting form.
kernel_counts count_step(worker& on, const invocation& current,
                         const std::function<void()>& restore);

} // namespace dcl
