#include "compiler/resumption.hpp"

namespace dcl {
namespace {

using checked::form;
using checked::term;

/// Factors and divisors of a count of passes are taken to be positive. The runtime checks the
/// count.
void add_increasing(const term& value, const std::vector<checked::symbol>& symbols,
                    std::vector<std::size_t>& found) {
  if (value.kind == form::symbol && symbols[value.index].is_parameter) found.push_back(value.index);
  std::size_t operands = value.kind == form::cast || value.kind == form::promote ? 1 : 0;
  if (value.kind == form::operation) {
    using enum operation;
    const operation applied = value.applied;
    if (applied == add || applied == multiply) operands = 2;
    if (applied == subtract || applied == divide || applied == ceil_div) operands = 1;
  }
  for (std::size_t i = 0; i < operands; ++i) add_increasing(value.operands[i], symbols, found);
}

} // namespace

int loops_in(const checked::statement& statement) {
  return std::visit(
      [](const auto& kind) {
        using kind_type = std::decay_t<decltype(kind)>;
        if constexpr (std::is_same_v<kind_type, checked::for_loop> ||
                      std::is_same_v<kind_type, checked::while_loop>) {
          return 1 + loops_in(kind.body);
        } else if constexpr (std::is_same_v<kind_type, checked::expansion>) {
          return loops_in(kind.body);
        } else if constexpr (std::is_same_v<kind_type, checked::choice>) {
          int loops = loops_in(kind.otherwise);
          for (const checked::branch& branch : kind.branches) loops += loops_in(branch.body);
          return loops;
        } else {
          return 0;
        }
      },
      statement.is);
}

int loops_in(const checked::block& block) {
  int loops = 0;
  for (const checked::statement& statement : block) loops += loops_in(statement);
  return loops;
}

bool is_repeatable(const term& value, const std::vector<checked::symbol>& symbols) {
  return !contains(value, [&](const term& part) {
    return part.kind == form::read ||
           (part.kind == form::symbol && symbols[part.index].is == checked::role::variable);
  });
}

std::vector<std::size_t> parameters_that_lengthen(const term& range,
                                                  const std::vector<checked::symbol>& symbols) {
  std::vector<std::size_t> found;
  if (is_repeatable(range.operands[1], symbols)) add_increasing(range.operands[1], symbols, found);
  return found;
}

} // namespace dcl
