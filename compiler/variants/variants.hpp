// Makes the other forms of a kernel, among which a run and `dcl tune` choose.
#pragma once

#include "compiler/plain_source.hpp"
#include "dcl/plan/description.hpp"

namespace dcl {

/// Sets each kernel's `variants`. A kernel that can have none gets the reason, and is no error. A
/// kernel's `source` indexes both lists.
void make_variants(std::vector<kernel_description>& kernels,
                   const std::vector<source_description>& sources,
                   const std::vector<plain_source>& texts);

} // namespace dcl
