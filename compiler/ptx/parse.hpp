// The parser, which turns PTX text into a module's syntax tree.
#pragma once

#include <string_view>

#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

/// Throws `fault` for the first error. An instruction that dcl does not know is no error here.
module parse(std::string_view text);

} // namespace dcl::ptx
