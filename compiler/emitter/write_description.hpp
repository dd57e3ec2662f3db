// The part of the emitter that writes what a plan knows about its job before it runs.
#pragma once

#include "dcl/plan/counting.hpp"

namespace dcl::emitter {

/// The C++ of a function `describe()` that returns `job`.
std::string write_description(const job_description& job);

/// A C++ expression that gives a pointer to a copy.
std::string write_counting(const counting_kernel& kernel);

} // namespace dcl::emitter
