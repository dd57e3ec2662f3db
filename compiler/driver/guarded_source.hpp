// The pass that gives a source the version in which kernels test their accesses against their
// clauses.
#pragma once

#include "compiler/base/plain_source.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::driver {

/// `kernels` are the source's. It does nothing unless one of them has a guarded pointer.
void add_guarded_text(source_description& source, const base::plain_source& plain,
                      const std::vector<kernel_description>& kernels);

} // namespace dcl::driver
