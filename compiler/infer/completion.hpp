// The last stage of inference, which gives the kernels that have no meta-function the inferred one.
#pragma once

#include <functional>

#include "compiler/infer/inference.hpp"
#include "dsl/syntax.hpp"

namespace dcl::infer {

/// Why a kernel has no meta-function, if the checker has refused its text.
constexpr const char* refused_inference = "the inferred one passes a limit of the language";

/// Checks declarations that are known to be sound, with others added. Empty after an error.
using spec_checker = std::function<std::optional<checked::spec>(const syntax::block&)>;

/// The spec with the text of each inferred meta-function, which is placed at its kernel's first
/// launch. A kernel whose text the checker refuses stays without one.
checked::spec completed(const checked::spec& spec, syntax::block parsed, inference& analysis,
                        const spec_checker& check);

/// What `dcl infer` prints for a spec: a meta-function for each kernel that it launches.
std::string inferred_text(const checked::spec& spec, inference& analysis);

/// The declaration, or a comment that says why there is none.
std::string text_or_comment(const inferred_kernel& inferred, const std::string& name);

} // namespace dcl::infer
