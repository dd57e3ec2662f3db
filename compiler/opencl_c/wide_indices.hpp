// The rewriting of a source so that its `int` indices are computed in 64 bits. The overflow of a
// signed index has no defined meaning, so a kernel that is right keeps its results, and may then
// address more than 2^31 elements.
#pragma once

#include <string>
#include <vector>

namespace dcl::opencl_c {

/// For preprocessed text that has no errors. Every token keeps its line.
std::string with_wide_indices(const std::string& text,
                              const std::vector<std::string>& language_options);

} // namespace dcl::opencl_c
