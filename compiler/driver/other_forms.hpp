// The pass that makes the forms of each kernel that a plan has beside the user's text.
#pragma once

#include "compiler/accesses/source_ir.hpp"
#include "dcl/plan/counting.hpp"

namespace dcl::driver {

/// Sets the kernel's `variants`, which have a counting form only if it `counts`.
void make_other_forms(kernel_description& kernel, const source_description& source,
                      const accesses::source_ir& text, bool counts);

/// For a kernel that has no spec.
counting_kernel counting_form_of(const base::plain_source& source,
                                 const kernel_description& kernel);

} // namespace dcl::driver
