// The values of C's numeric literals, as a spec writes them.
#pragma once

#include "dsl/syntax.hpp"

namespace dcl::dsl {

/// Throws input_error for a literal that is malformed or out of range.
number value_of_literal(const syntax::token& literal);

} // namespace dcl::dsl
