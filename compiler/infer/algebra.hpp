// Operations on polynomials, which are simplified as far as the ranges of their atoms allow.
#pragma once

#include "compiler/infer/polynomial.hpp"

namespace dcl::infer {

/// A quotient or a remainder by 0 is 0.
poly make(kind is, std::vector<poly> operands, int index = 0, const std::string& name = "");

inline poly minimum(const poly& a, const poly& b) { return make(kind::minimum, {a, b}); }
inline poly maximum(const poly& a, const poly& b) { return make(kind::maximum, {a, b}); }
inline poly select(const poly& condition, const poly& yes, const poly& no) {
  return make(kind::select, {condition, yes, no});
}
inline poly wrapped(const poly& value, int bits, bool is_signed) {
  return make(kind::wrap, {value}, is_signed ? -bits : bits);
}
/// The divisor is positive.
poly floor_quotient(const poly& a, const poly& divisor);
/// The simplest polynomial that has the same low bits.
poly modulo_bits(const poly& value, int bits);

inline poly at_most(const poly& a, const poly& b) { return make(kind::at_least_zero, {b - a}); }
inline poly less(const poly& a, const poly& b) { return at_most(a + 1, b); }
inline poly equal(const poly& a, const poly& b) { return make(kind::zero, {a - b}); }
inline poly truth(const poly& value) { return make(kind::nonzero, {value}); }
inline poly all_of(std::vector<poly> conditions) { return make(kind::all, std::move(conditions)); }
inline poly any_of(std::vector<poly> conditions) { return make(kind::any, std::move(conditions)); }
inline poly between(const poly& low, const poly& value, const poly& high) {
  return all_of({at_most(low, value), at_most(value, high)});
}
poly opposite(const poly& condition);
std::vector<poly> conjuncts(const poly& condition);

/// Replaces atoms, inner ones too, and remembers what it has done.
class substitution {
public:
  void set(const atom* replaced, poly value) { values_[replaced] = std::move(value); }
  poly operator()(const poly& value);

private:
  std::map<const atom*, poly> values_;
};

poly replaced(const poly& value, const atom* old, const poly& with);
/// Replaces only the outermost atoms.
poly map_atoms(const poly& value, const std::function<poly(const atom*)>& change);
poly with_operands(const atom* old, const std::function<poly(const poly&)>& change);
/// As if nothing that counts the passes wrapped round.
poly unwrapped(const poly& value, const atom* counter);

/// Gives the values of leaves. Where it gives none, and for elements, there is no result.
using valuation = std::function<std::optional<wide>(const atom*)>;
std::optional<wide> evaluate(const poly& value, const valuation& leaves);

} // namespace dcl::infer
