// The pass that gives OpenCL kernels the careful forms that translated ones get as they are
// translated.
#pragma once

#include "compiler/accesses/source_ir.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::driver {

/// Adds the forms to the source and its plain text, and says in `kernel` which there are.
void add_careful_forms(kernel_description& kernel, source_description& source,
                       accesses::source_ir& text);

} // namespace dcl::driver
