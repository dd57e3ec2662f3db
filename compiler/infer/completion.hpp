// The last stage of inference, which gives each kernel a meta-function that can be relied on.
#pragma once

#include <functional>

#include "compiler/infer/inference.hpp"
#include "dsl/syntax.hpp"

namespace dcl::infer {

/// Why a kernel has no meta-function, if the checker has refused its text.
constexpr const char* refused_inference = "the inferred one passes a limit of the language";

/// Checks declarations that are known to be sound, with others added. Empty after an error.
using spec_checker = std::function<std::optional<checked::spec>(const syntax::block&)>;

struct completion_request {
  /// For `dcl verify`: whether written clauses stay as they are.
  bool keeps_clauses = false;
  /// As for `inference::infer`.
  bool with_offsets = false;
};

/// The spec with its written meta-functions revised, and the text of each inferred one, which is
/// placed at its kernel's first launch. A revision that the checker refuses gives way to the
/// inferred one, and if that is refused too, the kernel has none. `kernels` are told how their
/// clauses stand.
checked::spec completed(const checked::spec& spec, syntax::block parsed, inference& analysis,
                        std::vector<kernel_description>& kernels, completion_request asked,
                        const spec_checker& check, dsl::diagnostics& found);

/// The declaration, or a comment that says why there is none.
std::string text_or_comment(const inferred_kernel& inferred, const std::string& name);

} // namespace dcl::infer
