// Name resolution in a PTX module.
#pragma once

#include <set>

#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

/// The register, parameter or variable that a name means at an instruction of `code`, or null.
const variable* variable_named(const std::string& name, const module& source, const function& code,
                               const instruction& at);

/// An instruction's operands, and the parts of each.
std::vector<const operand*> operands_within(const instruction& one);

/// A kernel, and the module's functions and variables that it may use.
std::set<std::string> names_reached(const module& source, const std::string& entry);

} // namespace dcl::ptx
