// Writes a checked spec as a C++ program.
#pragma once

#include "dsl/checked.hpp"

namespace dcl {

/// The spec must have no errors, and its description must be whole.
std::string write_plan(const checked::spec& spec);

} // namespace dcl
