#include "compiler/emitter/write_block_uses.hpp"

#include <fmt/ranges.h>

#include "compiler/base/cpp_text.hpp"
#include "compiler/emitter/block_uses.hpp"

namespace dcl::emitter {

std::string write_block_uses(const checked::background& background, const checked::spec& spec,
                             term_writer& terms) {
  const block_uses uses = uses_of(background.body, spec);
  std::map<std::string, std::vector<std::string>> lists;
  for (const std::size_t symbol : uses.named) {
    if (terms.shared.contains(symbol))
      lists["variables"].push_back(terms.names.at(symbol) + ".cell");
    if (spec.symbols[symbol].is == checked::role::buffer)
      lists[uses.changed.contains(symbol) ? "changes" : "reads"].push_back(terms.name_of(symbol));
  }
  for (const std::string& name : uses.datasets) lists["datasets"].push_back(base::cpp_string(name));

  std::vector<std::string> fields;
  if (background.share) fields.push_back(".share = " + terms.value(*background.share));
  for (const char* field : {"reads", "changes", "variables", "datasets"}) {
    if (lists.contains(field))
      fields.push_back(fmt::format(".{} = {{{}}}", field, fmt::join(lists[field], ", ")));
  }
  if (uses.prints) fields.emplace_back(".prints = true");
  if (uses.loads) fields.emplace_back(".loads = true");
  return fmt::format("{{{}}}", fmt::join(fields, ", "));
}

} // namespace dcl::emitter
