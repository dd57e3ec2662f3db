// A cost model that guesses whether vectors will make a kernel faster on a CPU. `dcl tune` measures
// it instead.
#pragma once

#include <string>

#include "compiler/variants/divergence.hpp"

namespace dcl::variants {

/// Why not, or "". `is_relaxed` is as for DCL_RELAXED.
std::string why_no_gain(const divergence& known, bool is_relaxed);

} // namespace dcl::variants
