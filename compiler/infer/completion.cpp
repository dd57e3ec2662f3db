#include "compiler/infer/completion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/parse.hpp"

namespace dcl::infer {

checked::spec completed(const checked::spec& spec, syntax::block parsed, inference& analysis,
                        const spec_checker& check) {
  std::map<std::string, std::string> reasons;
  std::vector<std::pair<std::string, syntax::statement>> added;
  for (const kernel_description& kernel : spec.description.kernels) {
    if (analysis.is_written(kernel)) continue;
    const inferred_kernel inferred = analysis.infer(kernel);
    dsl::diagnostics found;
    syntax::block declared = parse_spec_at(inferred.text, inferred.where, found);
    reasons[kernel.name] = found.has_errors() ? refused_inference : inferred.reason;
    if (!found.has_errors() && !declared.empty())
      added.emplace_back(kernel.name, std::move(declared[0]));
  }
  const std::size_t written = parsed.size();
  for (const auto& [name, declaration] : added) parsed.push_back(declaration);
  std::optional<checked::spec> whole = added.empty() ? spec : check(parsed);
  if (!whole) {
    whole = spec;
    parsed.resize(written);
    for (const auto& [name, declaration] : added) {
      parsed.push_back(declaration);
      if (std::optional<checked::spec> more = check(parsed)) {
        whole = std::move(more);
      } else {
        parsed.pop_back();
        reasons[name] = refused_inference;
      }
    }
  }
  for (kernel_description& kernel : whole->description.kernels) {
    if (reasons.contains(kernel.name)) kernel.inference = reasons[kernel.name];
  }
  return *std::move(whole);
}

std::string text_or_comment(const inferred_kernel& inferred, const std::string& name) {
  if (!inferred.text.empty()) return inferred.text;
  return fmt::format("# '{}' gets no meta-function, as {}.\n", name,
                     inferred.reason.substr(0, inferred.reason.find('\n')));
}

std::string inferred_text(const checked::spec& spec, inference& analysis) {
  std::vector<std::tuple<int, int, std::string>> texts;
  for (const kernel_description& kernel : spec.description.kernels) {
    const inferred_kernel inferred = analysis.infer(kernel);
    texts.emplace_back(inferred.where.line, inferred.where.column,
                       text_or_comment(inferred, kernel.name));
  }
  std::ranges::sort(texts);
  std::string all =
      "# These hold for the buffers and launches that the spec has now, with any --set.\n";
  for (const auto& [line, column, text] : texts) all += "\n" + text;
  return all;
}

} // namespace dcl::infer
