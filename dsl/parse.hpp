// Text to a syntax tree.
#pragma once

#include <string_view>

#include "dsl/diagnostics.hpp"
#include "dsl/syntax.hpp"

namespace dcl {

/// The declarations of a spec. A statement with a syntax error is reported and left out.
syntax::block parse_spec(std::string_view text, diagnostics& found);

} // namespace dcl
