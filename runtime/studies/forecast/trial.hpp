// A trial, which runs the start of a job on this process's devices, to find what its kernels cost.
#pragma once

#include "runtime/studies/forecast/dry_run.hpp"

namespace dcl::forecast {

/// It goes on for about `seconds`, and then only for kernels that have not yet run. It writes
/// nothing. It starts MPI for one rank, so a process can call it once.
kernel_costs measure_kernels(const planned_job& job, double seconds);

} // namespace dcl::forecast
