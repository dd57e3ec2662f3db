// The mapping between a kernel's declared parameters and those of its translation.
#pragma once

#include "compiler/cuda/survey.hpp"
#include "compiler/ptx/translate.hpp"

namespace dcl::cuda {

/// How the two compilers disagree about the parameters, or "".
std::string mismatch(const declared_kernel& declared, const ptx::function& compiled);

std::vector<ptx::argument> arguments_of(const declared_kernel& declared);

/// `declared` is null if the arguments were inferred. `variables` gives, for a variable's symbol,
/// an index into `source.variables`.
dsl::kernel_signature signature_of(const ptx::function& compiled, const declared_kernel* declared,
                                   const std::vector<ptx::argument>& arguments,
                                   const dsl::source_signatures& source,
                                   const std::map<std::string, std::size_t>& variables);

} // namespace dcl::cuda
