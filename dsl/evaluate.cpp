#include "dsl/evaluate.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/scalars.hpp"

namespace dcl::checked {
namespace {

std::optional<number> entry(const symbol& table, integer index) {
  if (index < 0 || index >= table.known.size()) {
    throw input_error(fmt::format("index {} is outside '{}', which has entries 0 to {}",
                                  index.value(), table.name, table.known.size() - 1));
  }
  return table.known[static_cast<std::size_t>(index.value())];
}

/// `&&`, `||` and `?:`, which evaluate only the operands that C would.
std::optional<number> choose(const term& value, const std::vector<symbol>& symbols) {
  const std::optional<number> first = evaluate(value.operands[0], symbols);
  if (!first) return std::nullopt;
  const auto holds = static_cast<bool>(*first);
  if (value.kind == form::select) return evaluate(value.operands[holds ? 1 : 2], symbols);
  if (holds == (value.kind == form::either)) return number(holds);
  const std::optional<number> second = evaluate(value.operands[1], symbols);
  if (!second) return std::nullopt;
  return number(static_cast<bool>(*second));
}

} // namespace

std::optional<number> evaluate(const term& value, const std::vector<symbol>& symbols) {
  if (value.kind == form::both || value.kind == form::either || value.kind == form::select) {
    return choose(value, symbols);
  }
  std::vector<number> of;
  for (const term& operand : value.operands) {
    const std::optional<number> known = evaluate(operand, symbols);
    if (!known) return std::nullopt;
    of.push_back(*known);
  }
  switch (value.kind) {
    case form::literal: return value.value;
    case form::symbol: return entry(symbols[value.index], 0);
    case form::lookup: return entry(symbols[value.index], of[0].as_integer());
    case form::operation: return apply(value.applied, of[0], of.size() > 1 ? of[1] : number());
    case form::clamp: return apply(operation::min, apply(operation::max, of[0], of[1]), of[2]);
    case form::promote: return number(of[0].as_real());
    case form::cast: return convert(value.held, of[0]);
    default: return std::nullopt;
  }
}

std::optional<std::string> evaluate(const quoted& text, const std::vector<symbol>& symbols) {
  std::string all;
  for (const string_part& part : text) {
    all += part.text;
    if (!part.value) continue;
    const std::optional<number> known = evaluate(*part.value, symbols);
    if (!known) return std::nullopt;
    all += format(*known, part.style);
  }
  return all;
}

} // namespace dcl::checked
