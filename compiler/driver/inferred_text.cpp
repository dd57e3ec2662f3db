#include "compiler/driver/inferred_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/address_slices/address_slices.hpp"
#include "compiler/infer/completion.hpp"
#include "core/edited_kernels.hpp"

namespace dcl::driver {
namespace {

/// "" for a pointer that its clauses serve.
std::string level_of(std::size_t pointer, const infer::inferred_kernel& inferred,
                     const std::optional<address_slice>& slice) {
  const auto finds = [&](bool stores) {
    return slice && address_slices::finds_addresses(*slice, stores, inferred.written);
  };
  const bool is_written = inferred.written.contains(pointer);
  if (inferred.widened.contains(pointer) && finds(is_written))
    return "is narrowed at each launch, by its address slice";
  if (!is_written || !(inferred.widened.contains(pointer) || inferred.shared.contains(pointer)))
    return "";
  return finds(false)
             ? "has its stores merged, where parts meet and that is quicker than running whole"
             : "keeps the launch whole, as one group may update what another has stored";
}

std::string levels_of(const kernel_description& kernel, const infer::inferred_kernel& inferred,
                      const source_description& source, infer::inference& analysis) {
  if (inferred.widened.empty() && inferred.shared.empty()) return "";
  pointer_slices slices = address_slices::slices_of(
      analysis.readable_source_of(kernel), name_in_text(source, kernel), kernel, source.options);
  slices.resize(kernel.parameters.size());
  std::string text;
  for (std::size_t p = 0; p < slices.size(); ++p) {
    if (const std::string level = level_of(p, inferred, slices[p]); !level.empty())
      text += fmt::format("# '{}' {}.\n", kernel.parameters[p].name, level);
  }
  return text;
}

} // namespace

std::string inferred_text(const checked::spec& spec, const std::vector<source_description>& sources,
                          infer::inference& analysis) {
  std::vector<std::tuple<int, int, std::string>> texts;
  for (const kernel_description& kernel : spec.description.kernels) {
    const infer::inferred_kernel inferred = analysis.infer(kernel);
    texts.emplace_back(inferred.where.line, inferred.where.column,
                       levels_of(kernel, inferred, sources[kernel.source], analysis) +
                           text_or_comment(inferred, kernel.name));
  }
  std::ranges::sort(texts);
  std::string all =
      "# These hold for the buffers and launches that the spec has now, with any --set.\n";
  for (const auto& [line, column, text] : texts) all += "\n" + text;
  return all;
}

} // namespace dcl::driver
