// What `dcl infer` prints for a spec.
#pragma once

#include "compiler/infer/inference.hpp"

namespace dcl::driver {

/// A meta-function for each kernel that the spec launches. Where its clauses are not enough for a
/// pointer, a comment says what serves that instead.
std::string inferred_text(const checked::spec& spec, const std::vector<source_description>& sources,
                          infer::inference& analysis);

} // namespace dcl::driver
