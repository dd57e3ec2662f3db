// Writes what a plan knows about its job before it runs.
#pragma once

#include "dcl/plan/description.hpp"

namespace dcl {

/// The C++ of a function `describe()` that returns `job`.
std::string write_description(const job_description& job);

} // namespace dcl
