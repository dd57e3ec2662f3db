// The pass that gives a kernel what the planner evaluates at a launch, beside its meta-function.
#pragma once

#include "compiler/infer/inference.hpp"

namespace dcl::driver {

/// Sets the kernel's `sure_accesses` and `pointer_slices`.
void add_launch_analyses(kernel_description& kernel, const source_description& source,
                         infer::inference& analysis);

} // namespace dcl::driver
