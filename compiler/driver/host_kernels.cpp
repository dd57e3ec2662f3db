#include "compiler/driver/host_kernels.hpp"

#include <algorithm>

#include "compiler/driver/guarded_source.hpp"
#include "compiler/driver/launch_analyses.hpp"
#include "compiler/driver/opencl_forms.hpp"
#include "compiler/driver/other_forms.hpp"
#include "compiler/infer/completion.hpp"
#include "core/errors.hpp"
#include "dsl/check.hpp"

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

  const auto check = [&](const syntax::block& declarations) {
    dsl::diagnostics found;
    checked::spec spec = check_for_host(declarations, {{signature}, {}}, found);
    return found.has_errors() ? std::nullopt : std::optional(std::move(spec));
  };
  const checked::spec as_written = check(written).value();
  infer::inference analysis(as_written, sources, texts);
  // With no launches to try, there is no witness to warn of.
  dsl::diagnostics no_warnings;
  checked::spec spec = completed(as_written, written, analysis, kernels,
                                 {.with_offsets = with_offsets}, check, no_warnings);
  add_guarded_text(sources.front(), texts.front().plain, kernels);
  host_kernel made{sources.front(), kernels.front()};
  add_launch_analyses(made.described, made.source, analysis);
  if (!spec.description.kernels.empty()) made.declarations = std::move(spec.declarations);
  return made;
}

host_kernel unanalysed_host_kernel(const edits::kernel_source& source, const std::string& name,
                                   const std::string& reason) {
  host_kernel made{source.description, signature_in(source, name).description};
  made.described.inference = reason;
  return made;
}

host_kernel provisional_host_kernel(const edits::kernel_source& source, const std::string& name) {
  host_kernel made = unanalysed_host_kernel(source, name, "its analysis was still under way");
  if (!signature_in(source, name).problem.empty()) return made;
  accesses::source_ir text(source.plain);
  add_careful_forms(made.described, made.source, text);
  return made;
}

} // namespace dcl::driver
