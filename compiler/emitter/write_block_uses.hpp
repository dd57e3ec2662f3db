// The part of the emitter that writes what a `background` block tells the runtime of itself.
#pragma once

#include "compiler/emitter/write_terms.hpp"

namespace dcl::emitter {

/// The braces of a `dcl::background_block`.
std::string write_block_uses(const checked::background& background, const checked::spec& spec,
                             term_writer& terms);

} // namespace dcl::emitter
