#include "compiler/infer/revision.hpp"

#include <fmt/format.h>

#include "dsl/parse.hpp"

namespace dcl::infer {
namespace {

/// Calls `visit(block&)` for the body, and for each block within it.
template <typename Block, typename Visit>
void for_each_block(Block& body, const Visit& visit) {
  for (auto& statement : body) {
    if (auto* loop = std::get_if<syntax::for_loop>(&statement.is))
      for_each_block(loop->body, visit);
    auto* choice = std::get_if<syntax::choice>(&statement.is);
    if (choice == nullptr) continue;
    for (auto& branch : choice->branches) for_each_block(branch.body, visit);
    for_each_block(choice->otherwise, visit);
  }
  visit(body);
}

/// `word` is spelt as in a spec, as in `reduces(+)`.
void set_word(syntax::clause& clause, const std::string& word) {
  const std::size_t open = word.find('(');
  clause.word.text = word.substr(0, open);
  clause.combined.text =
      open == std::string::npos ? "" : word.substr(open + 1, word.size() - open - 2);
}

/// Each slice becomes a clause of its own.
void add_revised(const syntax::statement& statement, const syntax::clause& clause,
                 const revision& changes, syntax::block& into) {
  const std::string word = clause.combined.text.empty()
                               ? clause.word.text
                               : fmt::format("{}({})", clause.word.text, clause.combined.text);
  for (const syntax::expression& slice : clause.slices) {
    const std::string pointer = syntax::path_of(slice.operands.at(0));
    if (changes.dropped.contains(pointer)) continue;
    syntax::clause single{clause.word, clause.combined, {slice}};
    if (const auto words = changes.words.find(pointer);
        words != changes.words.end() && words->second.contains(word))
      set_word(single, words->second.at(word));
    into.push_back({statement.first_word, std::move(single)});
  }
}

} // namespace

std::set<std::string> unused_in(const syntax::block& body) {
  std::set<std::string> names;
  for_each_block(body, [&](const syntax::block& block) {
    for (const syntax::statement& statement : block) {
      const auto* unused = std::get_if<syntax::unused>(&statement.is);
      if (unused == nullptr) continue;
      for (const syntax::expression& pointer : unused->pointers)
        names.insert(syntax::path_of(pointer));
    }
  });
  return names;
}

std::optional<syntax::kernel> revised(syntax::kernel written, const revision& changes) {
  for_each_block(written.body, [&](syntax::block& block) {
    for (syntax::statement& statement : std::exchange(block, {})) {
      if (const auto* clause = std::get_if<syntax::clause>(&statement.is)) {
        add_revised(statement, *clause, changes, block);
      } else if (!changes.stays_whole || !std::holds_alternative<syntax::split>(statement.is)) {
        block.push_back(std::move(statement));
      }
    }
  });
  dsl::diagnostics found;
  const syntax::block parsed =
      dsl::parse_spec_at(fmt::format("kernel added per item (i) {{\n{}{}}}\n", changes.added,
                                     changes.stays_whole ? "split none\n" : ""),
                         written.name.where, found);
  if (found.has_errors()) return std::nullopt;
  // At the front, no constant of the written function hides a name that they use.
  const syntax::block& added = std::get<syntax::kernel>(parsed.at(0).is).body;
  written.body.insert(written.body.begin(), added.begin(), added.end());
  for_each_block(written.body, [](syntax::block& block) {
    std::erase_if(block, [](const syntax::statement& one) {
      return std::holds_alternative<syntax::unused>(one.is);
    });
  });
  return written;
}

} // namespace dcl::infer
