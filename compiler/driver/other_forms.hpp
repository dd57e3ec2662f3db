// Makes the forms of each kernel that a plan has beside the user's text.
#pragma once

#include "compiler/base/plain_source.hpp"
#include "dcl/plan/counting.hpp"

namespace dcl {

/// Sets each kernel's `variants`, with its counting form. A kernel's `source` indexes both lists.
void make_other_forms(std::vector<kernel_description>& kernels,
                      const std::vector<source_description>& sources,
                      const std::vector<plain_source>& texts);

/// For a kernel that has no spec.
counting_kernel counting_form_of(const plain_source& source, const kernel_description& kernel);

} // namespace dcl
