// An analysis that picks out of a kernel's accesses those that are known exactly.
#pragma once

#include "compiler/infer/summary.hpp"
#include "core/sure_accesses.hpp"

namespace dcl::infer {

/// `summary` has followed uses, and `kernel` stands for any launch. May throw too_complex.
sure_accesses sure_accesses_of(const kernel_summary& summary, const launches& kernel);

} // namespace dcl::infer
