// Carries the planner's lists of elements between ranks. Every rank makes each call.
#pragma once

#include "runtime/executor/roster.hpp"
#include "runtime/planner/inspection.hpp"

namespace dcl {

std::vector<inspection::letter> deliver_letters(network& ranks, const roster& workers,
                                                const std::vector<inspection::letter>& letters);
std::vector<inspection::letter> publish_letters(network& ranks,
                                                const std::vector<inspection::letter>& letters);

} // namespace dcl
