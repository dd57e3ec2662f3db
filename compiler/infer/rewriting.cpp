// The parts of the algebra that walk a whole polynomial.
#include "compiler/infer/algebra.hpp"
#include "compiler/infer/folding.hpp"

namespace dcl::infer {
namespace {

std::optional<wide> evaluate_atom(const atom* one, const valuation& leaves) {
  const std::vector<poly>& operands = one->operands;
  if (operands.empty()) return leaves(one);
  if (one->is == kind::all || one->is == kind::any) {
    std::optional<wide> result = one->is == kind::all;
    for (const poly& part : operands) {
      const std::optional<wide> holds = evaluate(part, leaves);
      if (holds == (one->is == kind::any)) return holds;
      if (!holds) result.reset();
    }
    return result;
  }
  const std::optional<wide> first = evaluate(operands[0], leaves);
  if (!first) return std::nullopt;
  if (one->is == kind::select) return evaluate(operands[*first != 0 ? 1 : 2], leaves);
  if (one->is == kind::lookup) {
    if (*first < 0 || *first + 1 >= std::ssize(operands)) return std::nullopt;
    return evaluate(operands[static_cast<std::size_t>(*first) + 1], leaves);
  }
  const std::optional<wide> last = operands.size() > 1 ? evaluate(operands[1], leaves) : first;
  return last ? folded(one->is, {*first, *last}, one->index) : std::nullopt;
}

} // namespace

poly map_atoms(const poly& value, const std::function<poly(const atom*)>& change) {
  std::vector<term> terms;
  for (const term& one : value.terms()) {
    poly product = poly::constant(one.scale);
    for (const atom* factor : one.factors) product = product * change(factor);
    terms.insert(terms.end(), product.terms().begin(), product.terms().end());
  }
  return poly(std::move(terms));
}

poly with_operands(const atom* old, const std::function<poly(const poly&)>& change) {
  std::vector<poly> operands;
  operands.reserve(old->operands.size());
  for (const poly& operand : old->operands) operands.push_back(change(operand));
  old->pool->spend(operands.size());
  if (operands == old->operands) return old;
  if (old->is != kind::element) return make(old->is, std::move(operands), old->index, old->name);
  return old->pool->add({old->is, old->index, std::move(operands), old->range, old->name});
}

poly substitution::operator()(const poly& value) {
  return map_atoms(value, [&](const atom* one) {
    if (const auto known = values_.find(one); known != values_.end()) return known->second;
    return values_[one] = with_operands(one, std::ref(*this));
  });
}

poly replaced(const poly& value, const atom* old, const poly& with) {
  if (!value.has(kinds(old->is))) return value;
  substitution change;
  change.set(old, with);
  return change(value);
}

poly unwrapped(const poly& value, const atom* counter) {
  return map_atoms(value, [&](const atom* one) {
    const bool counts = one->is == kind::wrap && one->operands[0].mentions(counter);
    return counts ? unwrapped(one->operands[0], counter) : one;
  });
}

std::optional<wide> evaluate(const poly& value, const valuation& leaves) {
  wide sum = 0;
  for (const term& one : value.terms()) {
    wide product = one.scale;
    for (const atom* factor : one.factors) {
      const std::optional<wide> known = evaluate_atom(factor, leaves);
      if (!known || __builtin_mul_overflow(product, *known, &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, product, &sum)) return std::nullopt;
  }
  return sum;
}

} // namespace dcl::infer
