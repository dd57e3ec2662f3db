// The parser, which turns a spec's text into a syntax tree.
#pragma once

#include <string_view>

#include "dsl/diagnostics.hpp"
#include "dsl/syntax.hpp"

namespace dcl::dsl {

/// The declarations of a spec. A statement with a syntax error is reported and left out.
syntax::block parse_spec(std::string_view text, diagnostics& found);

/// For text that dcl has written. All of it counts as standing at one place of the user's spec.
syntax::block parse_spec_at(std::string_view text, spec_location where, diagnostics& found);

} // namespace dcl::dsl
