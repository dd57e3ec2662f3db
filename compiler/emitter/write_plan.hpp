// The emitter, which writes a checked spec as a C++ program.
#pragma once

#include "dsl/checked.hpp"

namespace dcl::emitter {

/// The spec must have no errors, and its description must be whole. With a `name`, the text has
/// no `main`, but a function of that name for a host program.
std::string write_plan(const checked::spec& spec, const std::string& name = "");

} // namespace dcl::emitter
