// The facts about a function that depend on those it calls.
#pragma once

#include "compiler/opencl_c/outline.hpp"

namespace dcl::opencl_c {

/// Each function comes after all that it calls. Those that lead to recursion are left out.
std::vector<std::size_t> callees_first(const std::vector<function_outline>& functions);

/// For each function, a reason that it or a function below it has, or "" if there is none.
std::vector<std::string> inherited(
    const source_outline& source,
    const std::function<std::string(const function_outline&)>& own_reason);

dsl::source_signatures signatures_of(const source_outline& source);

} // namespace dcl::opencl_c
