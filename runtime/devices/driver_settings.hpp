// What the OpenCL drivers read from the environment when they start.
#pragma once

namespace dcl {

/// Call before any OpenCL call. A variable that the user has set stays as it is.
void prepare_drivers(int cpu_threads, bool drives_gpus_too);

} // namespace dcl
