#include "compiler/host_kernels.hpp"

#include <algorithm>

#include "compiler/infer/completion.hpp"
#include "compiler/other_forms.hpp"
#include "core/errors.hpp"
#include "dsl/check.hpp"
#include "dsl/parse.hpp"

namespace dcl {
namespace {

const kernel_signature& signature_in(const kernel_source& source, const std::string& name) {
  const auto found =
      std::ranges::find(source.signatures.kernels, name,
                        [](const kernel_signature& k) { return k.description.name; });
  ensure(found != source.signatures.kernels.end(), "a source has the kernel that was found in it");
  return *found;
}

/// Empty unless they declare the kernel, with no error.
checked::block function_in(const syntax::block& declarations, const kernel_signature& kernel,
                           diagnostics& found) {
  checked::spec spec = check_for_host(declarations, {{kernel}, {}}, found);
  if (found.has_errors() || spec.description.kernels.empty()) return {};
  return std::move(spec.declarations);
}

} // namespace

host_kernel analyse_host_kernel(const kernel_source& source, const std::string& name,
                                const syntax::block& written, bool with_offsets) {
  const kernel_signature& signature = signature_in(source, name);
  if (!signature.problem.empty()) return unanalysed_host_kernel(source, name, signature.problem);
  const std::vector sources{source.description};
  const std::vector texts{source.plain};
  std::vector kernels{signature.description};
  make_other_forms(kernels, sources, texts);

  diagnostics found;
  host_kernel made{kernels.front(), function_in(written, signature, found)};
  if (!made.declarations.empty()) return made;
  const checked::spec no_launches;
  const inferred_kernel inferred =
      inference(no_launches, sources, texts).infer(made.described, with_offsets);
  made.declarations = function_in(parse_spec_at(inferred.text, {}, found), signature, found);
  made.described.inference = found.has_errors() ? refused_inference : inferred.reason;
  return made;
}

host_kernel unanalysed_host_kernel(const kernel_source& source, const std::string& name,
                                   const std::string& reason) {
  host_kernel made{signature_in(source, name).description};
  made.described.inference = reason;
  return made;
}

} // namespace dcl
