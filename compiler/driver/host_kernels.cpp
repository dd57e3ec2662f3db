#include "compiler/driver/host_kernels.hpp"

#include <algorithm>

#include "compiler/driver/opencl_forms.hpp"
#include "compiler/driver/other_forms.hpp"
#include "compiler/infer/completion.hpp"
#include "core/errors.hpp"
#include "dsl/check.hpp"
#include "dsl/parse.hpp"

namespace dcl::driver {
namespace {

const dsl::kernel_signature& signature_in(const edits::kernel_source& source,
                                          const std::string& name) {
  const auto found =
      std::ranges::find(source.signatures.kernels, name,
                        [](const dsl::kernel_signature& k) { return k.description.name; });
  ensure(found != source.signatures.kernels.end(), "a source has the kernel that was found in it");
  return *found;
}

/// Empty unless they declare the kernel, with no error.
checked::block function_in(const syntax::block& declarations, const dsl::kernel_signature& kernel,
                           dsl::diagnostics& found) {
  checked::spec spec = check_for_host(declarations, {{kernel}, {}}, found);
  if (found.has_errors() || spec.description.kernels.empty()) return {};
  return std::move(spec.declarations);
}

} // namespace

host_kernel analyse_host_kernel(const edits::kernel_source& source, const std::string& name,
                                const syntax::block& written, bool with_offsets) {
  const dsl::kernel_signature& signature = signature_in(source, name);
  if (!signature.problem.empty()) return unanalysed_host_kernel(source, name, signature.problem);
  std::vector sources{source.description};
  std::vector texts{accesses::source_ir(source.plain)};
  std::vector kernels{signature.description};
  add_careful_forms(kernels.front(), sources.front(), texts.front());
  make_other_forms(kernels.front(), sources.front(), texts.front(), false);

  dsl::diagnostics found;
  host_kernel made{sources.front(), kernels.front(), function_in(written, signature, found)};
  const checked::spec no_launches;
  infer::inference analysis(no_launches, sources, texts);
  made.described.sure_accesses = analysis.sure_accesses_of(made.described);
  if (!made.declarations.empty()) return made;
  const infer::inferred_kernel inferred = analysis.infer(made.described, with_offsets);
  syntax::block fuller = written;
  std::ranges::move(parse_spec_at(inferred.text, {}, found), std::back_inserter(fuller));
  made.declarations = function_in(fuller, signature, found);
  made.described.inference = found.has_errors() ? infer::refused_inference : inferred.reason;
  return made;
}

host_kernel unanalysed_host_kernel(const edits::kernel_source& source, const std::string& name,
                                   const std::string& reason) {
  host_kernel made{source.description, signature_in(source, name).description};
  made.described.inference = reason;
  return made;
}

} // namespace dcl::driver
