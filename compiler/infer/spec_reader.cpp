#include "compiler/infer/spec_reader.hpp"

namespace dcl::infer {
namespace {

using checked::form;

constexpr int deepest_expression = 100;
constexpr std::size_t largest = 300;
constexpr wide likely_size = 1024;

const interval any_long = interval::of_type(64, true);

} // namespace

poly spec_reader::setting(interval range, std::optional<wide> typical) {
  const atom* made = into_.pool.add({.is = kind::setting, .range = range});
  into_.settings_[made] = {typical.value_or(std::clamp(likely_size, range.low, range.high)),
                           !typical};
  return made;
}

poly spec_reader::setting_like(interval range, const poly& usual) {
  launch_case any;
  poly made = setting(range, into_.typical(any, usual, true));
  into_.settings_[made.as_atom()].is_guess = !into_.typical(any, usual, false);
  return made;
}

poly spec_reader::value_of(const checked::term& value) {
  if (value.is_real || depth_ == deepest_expression) return setting(any_long);
  ++depth_;
  std::optional<poly> result;
  try {
    result = compute(value);
  } catch (const too_complex&) {
    result.reset();
  }
  --depth_;
  return result && result->size() <= largest ? *result : setting(any_long);
}

poly spec_reader::compute(const checked::term& value) {
  const auto operand = [&](std::size_t i) { return value_of(value.operands[i]); };
  switch (value.kind) {
    case form::literal: return value.value.as_integer().value();
    case form::symbol:
      if (!symbols.contains(value.index)) symbols[value.index] = symbol_value(value.index);
      return symbols[value.index];
    case form::operation: return operation_value(value);
    case form::both: return select(all_of({truth(operand(0)), truth(operand(1))}), 1, 0);
    case form::either: return select(any_of({truth(operand(0)), truth(operand(1))}), 1, 0);
    case form::select: return select(truth(operand(0)), operand(1), operand(2));
    case form::clamp: return minimum(maximum(operand(0), operand(1)), operand(2));
    case form::cast: return value.operands[0].is_real ? setting(range_of(value.held)) : operand(0);
    case form::lookup: {
      std::vector<poly> operands{operand(0)};
      for (const std::optional<number>& entry : (*spec_.symbols)[value.index].known) {
        if (!entry || operands.size() > largest) return setting(any_long);
        operands.emplace_back(entry->as_integer().value());
      }
      return make(kind::lookup, std::move(operands));
    }
    default: {
      const std::optional<poly> given = meta_value ? meta_value(value) : std::nullopt;
      return given ? *given : setting(any_long);
    }
  }
}

poly spec_reader::operation_value(const checked::term& value) {
  const poly a = value_of(value.operands.front());
  const poly b = value.operands.size() > 1 ? value_of(value.operands[1]) : a;
  const auto flag = [](const poly& condition) { return select(condition, 1, 0); };
  switch (value.applied) {
    case operation::add: return a + b;
    case operation::subtract: return a - b;
    case operation::multiply: return a * b;
    case operation::divide: return make(kind::quotient, {a, b});
    case operation::remainder: return make(kind::remainder, {a, b});
    case operation::shift_left: return a * make(kind::power, {b});
    case operation::shift_right: return make(kind::shift_right, {a, b});
    case operation::bit_and: return make(kind::bit_and, {a, b});
    case operation::bit_or: return make(kind::bit_or, {a, b});
    case operation::bit_xor: return make(kind::bit_xor, {a, b});
    case operation::less: return flag(less(a, b));
    case operation::less_equal: return flag(at_most(a, b));
    case operation::greater: return flag(less(b, a));
    case operation::greater_equal: return flag(at_most(b, a));
    case operation::equal: return flag(equal(a, b));
    case operation::not_equal: return flag(truth(a - b));
    case operation::min: return minimum(a, b);
    case operation::max: return maximum(a, b);
    case operation::ceil_div: return make(kind::ceil_quotient, {a, b});
    case operation::round_up: return b * make(kind::ceil_quotient, {a, b});
    case operation::negate: return -a;
    case operation::bit_not: return -a - 1;
    case operation::logical_not: return flag(equal(a, 0));
    case operation::abs: return maximum(a, -a);
    default: return setting(any_long);
  }
}

poly spec_reader::symbol_value(std::size_t index) {
  const checked::symbol& symbol = (*spec_.symbols)[index];
  if (!symbol.known.empty() && symbol.known[0]) return symbol.known[0]->as_integer().value();
  const interval range = range_of(symbol.of.component);
  if (const auto loop = spec_.loop_ranges.find(index); loop != spec_.loop_ranges.end())
    return spec_.is_steady(*loop->second) ? loop_variable(*loop->second) : setting(range);
  const auto definition = spec_.definitions.find(index);
  if (definition == spec_.definitions.end()) return setting(range);
  poly first = value_of(*definition->second);
  if (symbol.is_parameter) return setting_like(range, first);
  if (symbol.is == checked::role::constant && spec_.is_steady(*definition->second)) return first;
  poly changing = setting_like(range, first);
  into_.settings_[changing.as_atom()].is_guess = true;
  return changing;
}

poly spec_reader::loop_variable(const checked::term& range) {
  const poly first = value_of(range.operands[0]);
  const poly bound = value_of(range.operands[1]);
  const poly step = range.operands.size() > 2 ? value_of(range.operands[2]) : 1;
  const poly gap = range.kind == form::until;
  poly value = step.is_constant() && magnitude(step.offset()) > 1
                   ? first + step * setting({0, any_long.high}, 0)
                   : setting_like(hull(first.range(), bound.range()), first);
  const poly inside = any_of({all_of({less(0, step), between(first, value, bound - gap)}),
                              all_of({less(step, 0), between(bound + gap, value, first)})});
  // The bounds hold only inside the loop, which is where its variable is in scope.
  loop_facts.push_back({inside, {value.atoms().empty() ? nullptr : value.atoms().back()}});
  return value;
}

} // namespace dcl::infer
