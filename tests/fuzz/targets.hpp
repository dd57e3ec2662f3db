// What the fuzzers call. Each gives the error that the text draws, or "", and must never crash.
#pragma once

#include <string>
#include <string_view>

namespace dcl::fuzz {

/// Parses a spec, and checks it against sources that have whatever kernels it names.
std::string spec(std::string_view text);

std::string ptx(std::string_view text);

} // namespace dcl::fuzz
