#include "compiler/infer/algebra.hpp"

#include "compiler/infer/folding.hpp"

namespace dcl::infer {
namespace {

using result = std::optional<poly>;

/// `k` if the value is 2 to the `k`.
std::optional<int> logarithm(wide value) {
  for (int bits = 0; bits < 64; ++bits) {
    if (value == two_to(bits)) return bits;
  }
  return std::nullopt;
}

wide content_of(const poly& value) {
  wide divisor = 0;
  for (const term& one : value.terms()) divisor = common_divisor(divisor, one.scale);
  return divisor;
}

/// The choice, if the value is one number or another.
const atom* choice_of_numbers(const poly& value) {
  const atom_list atoms = value.atoms();
  const bool is_one = atoms.size() == 1 && atoms[0]->is == kind::select &&
                      atoms[0]->operands[1].is_constant() && atoms[0]->operands[2].is_constant();
  return is_one ? atoms[0] : nullptr;
}

/// C holds a condition as 0 or 1, and computes with that.
result over_choices(kind is, const std::vector<poly>& operands, int index) {
  const atom* choice = nullptr;
  for (const poly& operand : operands) {
    if (choice == nullptr) choice = choice_of_numbers(operand);
    if (!operand.is_constant() && choice_of_numbers(operand) == nullptr) return std::nullopt;
  }
  const auto with = [&](const poly& arm) {
    std::vector<poly> chosen;
    chosen.reserve(operands.size());
    for (const poly& operand : operands)
      chosen.push_back(map_atoms(operand, [&](const atom* a) { return a == choice ? arm : a; }));
    return make(is, std::move(chosen), index);
  };
  const poly& condition = choice->operands[0];
  const poly yes = with(choice->operands[1]);
  const poly no = with(choice->operands[2]);
  if (is >= kind::at_least_zero)
    return any_of({all_of({condition, yes}), all_of({opposite(condition), no})});
  return select(condition, yes, no);
}

result simpler_inequality(poly& value) {
  const interval range = value.range();
  if (range.low >= 0 || range.high < 0) return range.low >= 0;
  const wide divisor = content_of(value.without_offset());
  value = value.without_offset().divided(poly::constant(divisor)).first +
          poly::constant(floor_divide(value.offset(), divisor));
  for (const atom* one : value.atoms()) {
    const auto [scale, rest] = value.split(one);
    const bool needs_both =
        scale.is_constant() && one->is == (scale.offset() > 0 ? kind::minimum : kind::maximum);
    if (needs_both || (one->is == kind::bit_or && value == one)) {
      return all_of({at_most(0, rest + scale * one->operands[0]),
                     at_most(0, rest + scale * one->operands[1])});
    }
    if (one->is == kind::bit_or && value == -poly(one) - 1) return opposite(at_most(0, one));
  }
  return std::nullopt;
}

result simpler_equation(poly& value, bool wants_zero) {
  const interval range = value.range();
  const wide divisor = content_of(value.without_offset());
  if (range.low > 0 || range.high < 0 || value.offset() % divisor != 0) return !wants_zero;
  value = value.divided(poly::constant(value.terms().back().scale < 0 ? -divisor : divisor)).first;
  return std::nullopt;
}

/// `is` is `all` or `any`.
result simpler_junction(kind is, std::vector<poly>& operands) {
  const kind other = is == kind::all ? kind::any : kind::all;
  const auto parts_of = [](const poly& whole, kind joined) {
    return whole.as(joined) != nullptr ? whole.as_atom()->operands : std::vector{whole};
  };
  const poly neutral = is == kind::all;
  std::vector<poly> flat;
  for (const poly& operand : operands) {
    if (operand.is_constant() && operand != neutral) return operand;
    if (operand.is_constant()) continue;
    for (const poly& part : parts_of(operand, is)) add_once(flat, part);
  }
  if (flat.size() < 2) return flat.empty() ? neutral : flat[0];
  std::vector<poly> common = parts_of(flat[0], other);
  for (std::size_t i = 0; i < flat.size(); ++i) {
    std::vector<poly> parts = parts_of(flat[i], other);
    std::erase_if(common, [&](const poly& part) { return !holds(parts, part); });
    const auto is_settled = [&](const poly& part) { return holds(flat, opposite(part)); };
    if (std::erase_if(parts, is_settled) == 0) continue;
    flat[i] = make(other, std::move(parts));
    return make(is, std::move(flat));
  }
  if (is == kind::any && !common.empty()) {
    for (poly& operand : flat) {
      std::vector<poly> parts = parts_of(operand, other);
      std::erase_if(parts, [&](const poly& part) { return holds(common, part); });
      operand = all_of(std::move(parts));
    }
    common.push_back(any_of(std::move(flat)));
    return all_of(std::move(common));
  }
  std::sort(flat.begin(), flat.end());
  operands = std::move(flat);
  return std::nullopt;
}

result simpler_select(const poly& condition, const poly& yes, const poly& no) {
  if (condition.is_constant()) return condition == 0 ? no : yes;
  if (yes == no) return yes;
  for (const bool is_first : {true, false}) {
    const atom* inner = (is_first ? yes : no).as(kind::select);
    const poly& other = is_first ? no : yes;
    if (inner == nullptr || !other.is_constant() || !holds(inner->operands, other)) continue;
    const bool shares_yes = inner->operands[1] == other;
    if (!shares_yes && inner->operands[2] != other) continue;
    return select(all_of({is_first ? condition : opposite(condition),
                          shares_yes ? opposite(inner->operands[0]) : inner->operands[0]}),
                  inner->operands[shares_yes ? 2 : 1], other);
  }
  if (const atom* test = condition.as(kind::at_least_zero)) {
    const poly& gap = test->operands[0];
    if (gap == yes - no || gap == yes - no - 1) return maximum(yes, no);
    if (gap == no - yes || gap == no - yes - 1) return minimum(yes, no);
  }
  return std::nullopt;
}

result simpler_bits(kind is, const poly& a, const poly& b) {
  if (b == 0) return is == kind::bit_and ? b : a;
  if (b == -1) return is == kind::bit_and ? a : is == kind::bit_or ? b : -a - 1;
  const wide content = content_of(a);
  if (b.range().within({0, (content & -content) - 1})) return is == kind::bit_and ? 0 : a + b;
  if (is != kind::bit_and || !b.is_constant()) return std::nullopt;
  if (const auto bits = logarithm(-b.offset())) return -b * make(kind::shift_right, {a, *bits});
  if (const auto bits = logarithm(b.offset() + 1)) {
    if (a.range().within({0, b.offset()})) return a;
    if (const poly low = modulo_bits(a, *bits); low.size() < a.size()) return make(is, {low, b});
  }
  return std::nullopt;
}

result simpler_quotient(kind is, const poly& a, const poly& b) {
  if (!b.is_constant() || b.offset() < (is == kind::shift_right ? 0 : 1) ||
      (is == kind::shift_right && b.offset() > 63))
    return std::nullopt;
  const result exact = a.exactly_divided(is == kind::shift_right ? make(kind::power, {b}) : b);
  return exact && is == kind::remainder ? result(0) : exact;
}

/// May put the operands in a normal form instead.
result simpler(kind is, std::vector<poly>& operands, int index) {
  if (is == kind::all || is == kind::any) return simpler_junction(is, operands);
  poly& a = operands.front();
  poly& b = operands.back();
  if (is == kind::select) return simpler_select(a, operands[1], b);
  if (is == kind::lookup) {
    if (!a.is_constant()) return std::nullopt;
    return operands[std::clamp<wide>(a.offset() + 1, 1, std::ssize(operands) - 1)];
  }
  if (a.is_constant() && b.is_constant())
    return poly::constant(folded(is, {a.offset(), b.offset()}, index).value());
  if (result chosen = over_choices(is, operands, index)) return chosen;
  switch (is) {
    case kind::at_least_zero: return simpler_inequality(a);
    case kind::zero:
    case kind::nonzero: return simpler_equation(a, is == kind::zero);
    case kind::minimum:
    case kind::maximum:
      if (b < a) std::swap(a, b);
      if (at_most(a, b) == 1) return is == kind::minimum ? a : b;
      if (at_most(b, a) == 1) return is == kind::minimum ? b : a;
      return std::nullopt;
    case kind::bit_and:
    case kind::bit_or:
    case kind::bit_xor:
      if (a == b) return is == kind::bit_xor ? 0 : a;
      if (a.is_constant() || (!b.is_constant() && b < a)) std::swap(a, b);
      if (result plain = simpler_bits(is, a, b)) return plain;
      return simpler_bits(is, b, a);
    case kind::wrap: {
      const interval fits = interval::of_type(std::abs(index), index < 0);
      if (a.range().within(fits)) return a;
      const poly low = modulo_bits(a, std::abs(index));
      return low == a ? std::nullopt : result(make(is, {low}, index));
    }
    case kind::power: return std::nullopt;
    default: return simpler_quotient(is, a, b);
  }
}

} // namespace

poly make(kind is, std::vector<poly> operands, int index, const std::string& name) {
  if (result plain = simpler(is, operands, index)) return *std::move(plain);
  const interval range = range_of(is, operands, index);
  const auto symbolic = std::ranges::find_if_not(operands, &poly::is_constant);
  atom_pool& pool = *symbolic->terms().back().factors[0]->pool;
  return pool.add({is, index, std::move(operands), range, name});
}

poly floor_quotient(const poly& a, const poly& divisor) {
  if (const result exact = a.without_offset().exactly_divided(divisor);
      exact && divisor.is_constant())
    return *exact + poly::constant(floor_divide(a.offset(), divisor.offset()));
  return make(kind::ceil_quotient, {a + 1, divisor}) - 1;
}

poly modulo_bits(const poly& value, int bits) {
  std::vector<term> terms = map_atoms(value, [&](const atom* one) {
                              const bool is_wider =
                                  one->is == kind::wrap && std::abs(one->index) >= bits;
                              return is_wider ? one->operands[0] : one;
                            }).terms();
  for (term& one : terms) one.scale = folded(kind::wrap, {one.scale}, -bits).value();
  return poly(std::move(terms));
}

poly opposite(const poly& condition) {
  const atom* test = condition.as_atom();
  if (test == nullptr) return condition == 0;
  if (test->is == kind::at_least_zero) return less(test->operands[0], 0);
  if (test->is == kind::zero) return truth(test->operands[0]);
  if (test->is == kind::nonzero) return equal(test->operands[0], 0);
  test->pool->spend(test->size);
  std::vector<poly> parts;
  parts.reserve(test->operands.size());
  for (const poly& part : test->operands) parts.push_back(opposite(part));
  return make(test->is == kind::all ? kind::any : kind::all, std::move(parts));
}

std::vector<poly> conjuncts(const poly& condition) {
  if (const atom* all = condition.as(kind::all)) return all->operands;
  return condition == 1 ? std::vector<poly>{} : std::vector{condition};
}

} // namespace dcl::infer
