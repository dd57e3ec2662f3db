// The spec of `dcl exec`, whose buffers and launches are a host program's.
#include <algorithm>

#include "core/scalars.hpp"
#include "dsl/checker.hpp"

namespace dcl::dsl {

syntax::block host_declarations(syntax::block spec, diagnostics& found) {
  std::erase_if(spec, [&](const syntax::statement& statement) {
    if (std::holds_alternative<syntax::kernel>(statement.is) ||
        std::holds_alternative<syntax::constant>(statement.is))
      return false;
    if (!std::holds_alternative<syntax::source>(statement.is)) {
      found.error(statement.first_word.where,
                  fmt::format("'{}' has no place in the spec of a host program\nThat has only "
                              "`kernel` and `let` declarations.",
                              statement.first_word.text));
    }
    return true;
  });
  return spec;
}

checked::spec check_for_host(const syntax::block& declarations, const source_signatures& source,
                             diagnostics& found) {
  const source_reader no_files = [](const source_request&) { return std::nullopt; };
  return checker(no_files, found).check_for_host(declarations, source);
}

checked::spec checker::check_for_host(const syntax::block& declarations,
                                      const source_signatures& source) try {
  add_symbol({});
  register_names(declarations, {});
  for (const kernel_signature& kernel : source.kernels) add_kernel(kernel, "");
  check_declarations(declarations);
  for (const syntax::statement& statement : declarations) {
    const auto* kernel = std::get_if<syntax::kernel>(&statement.is);
    if (kernel != nullptr && is_kernel(kernel->name.text)) check_statement(statement);
  }
  for (auto& [name, kernel] : kernels_) {
    if (!kernel.declaration) continue;
    check_flat_uses(kernel);
    result_.declarations.push_back(std::move(*kernel.declaration));
    result_.description.kernels.push_back(kernel.signature.description);
  }
  return std::move(result_);
} catch (const too_large&) {
  return {};
}

void checker::check_flat_uses(const kernel_facts& kernel) {
  for (const kernel_parameter& pointer : kernel.signature.description.parameters) {
    const auto uses = kernel.uses.find(pointer.name);
    if (uses == kernel.uses.end()) continue;
    const type& of = pointer.of;
    for (const pointer_use& use : uses->second) {
      if (use.indices > 1) {
        fault(use.where,
              "a host program's buffers are flat, so a slice has one index\nWrite it as the kernel "
              "does, as in {}[y * width + x].",
              pointer.name);
      } else if (use.combined && (!of.fields.empty() ||
                                  (use.combined >= reduction::bit_and && is_real(of.component)))) {
        fault(use.where, "this operator cannot reduce {}, which '{}' points to", of.name,
              pointer.name);
      }
    }
  }
}

} // namespace dcl::dsl
