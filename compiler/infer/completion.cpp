#include "compiler/infer/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/errors.hpp"
#include "dsl/parse.hpp"

namespace dcl::infer {
namespace {

/// A meta-function for one kernel, which the checker has yet to accept.
struct proposal {
  std::optional<syntax::statement> declaration;
  std::vector<clause_standing> standings;
  /// As in `kernel_description`.
  std::optional<std::string> inference{};
  bool is_as_written = false;
};

proposal no_function(const kernel_description& kernel, const std::string& reason) {
  return {
      {}, std::vector(kernel.parameters.size(), clause_standing{clause_origin::inferred}), reason};
}

proposal inferred_function_for(const kernel_description& kernel, inference& analysis,
                               completion_request asked) {
  const inferred_kernel inferred = analysis.infer(kernel, asked.with_offsets);
  dsl::diagnostics found;
  syntax::block declared = dsl::parse_spec_at(inferred.text, inferred.where, found);
  proposal made = no_function(kernel, found.has_errors() ? refused_inference : inferred.reason);
  if (found.has_errors() || declared.empty()) return made;
  made.declaration = std::move(declared[0]);
  for (std::size_t p = 0; p < made.standings.size(); ++p)
    made.standings[p].reduced_as = inferred.reduced_as[p];
  return made;
}

syntax::statement take_written(syntax::block& parsed, spec_location where) {
  const auto found = std::ranges::find_if(parsed, [&](const syntax::statement& statement) {
    const auto* kernel = std::get_if<syntax::kernel>(&statement.is);
    return kernel != nullptr && kernel->name.where.line == where.line &&
           kernel->name.where.column == where.column;
  });
  ensure(found != parsed.end(), "a written meta-function is in the spec");
  syntax::statement taken = std::move(*found);
  parsed.erase(found);
  return taken;
}

proposal revised_function_for(const kernel_description& kernel, syntax::statement written,
                              inference& analysis, completion_request asked,
                              dsl::diagnostics& found) {
  const syntax::kernel& function = std::get<syntax::kernel>(written.is);
  const std::optional<reviewed_kernel> reviewed =
      asked.keeps_clauses
          ? analysis.fill_in(kernel, unused_in(function.body))
          : analysis.review(kernel, asked.with_offsets, unused_in(function.body), found);
  std::optional<syntax::kernel> safe =
      reviewed ? revised(function, reviewed->changes) : std::nullopt;
  if (!safe) return inferred_function_for(kernel, analysis, asked);
  written.is = *std::move(safe);
  return {std::move(written), reviewed->standings,
          reviewed->reason.empty() ? std::nullopt : std::optional(reviewed->reason),
          reviewed->changes.changes_nothing()};
}

syntax::block with(syntax::block parsed, std::span<const proposal> proposals) {
  for (const proposal& one : proposals) {
    if (one.declaration) parsed.push_back(*one.declaration);
  }
  return parsed;
}

} // namespace

checked::spec completed(const checked::spec& spec, syntax::block parsed, inference& analysis,
                        std::vector<kernel_description>& kernels, completion_request asked,
                        const spec_checker& check, dsl::diagnostics& found) {
  std::vector<proposal> proposals;
  proposals.reserve(kernels.size());
  for (const kernel_description& kernel : kernels) {
    proposals.push_back(analysis.is_written(kernel)
                            ? revised_function_for(kernel,
                                                   take_written(parsed, analysis.place_of(kernel)),
                                                   analysis, asked, found)
                            : inferred_function_for(kernel, analysis, asked));
  }
  std::optional<checked::spec> whole = std::ranges::all_of(proposals, &proposal::is_as_written)
                                           ? spec
                                           : check(with(parsed, proposals));
  if (!whole) {
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      const auto is_refused = [&] { return !check(with(parsed, {&proposals[k], 1})); };
      if (analysis.is_written(kernels[k]) && is_refused())
        proposals[k] = inferred_function_for(kernels[k], analysis, asked);
      if (is_refused()) proposals[k] = no_function(kernels[k], refused_inference);
      parsed = with(std::move(parsed), {&proposals[k], 1});
    }
    whole = check(parsed);
  }
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    kernels[k].inference = proposals[k].inference;
    for (std::size_t p = 0; p < kernels[k].parameters.size(); ++p)
      kernels[k].parameters[p].clauses = proposals[k].standings[p];
  }
  return std::move(whole).value();
}

std::string text_or_comment(const inferred_kernel& inferred, const std::string& name) {
  if (!inferred.text.empty()) return inferred.text;
  return fmt::format("# '{}' gets no meta-function, as {}.\n", name,
                     inferred.reason.substr(0, inferred.reason.find('\n')));
}

} // namespace dcl::infer
