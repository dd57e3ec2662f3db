#include "dsl/checked.hpp"

#include <algorithm>

#include "core/scalars.hpp"

namespace dcl::checked {
namespace {

term around(form kind, bool is_real, term value) {
  const spec_location where = value.where;
  std::vector<term> operands;
  operands.push_back(std::move(value));
  return make(kind, where, is_real, std::move(operands));
}

} // namespace

term literal(number value, spec_location where) {
  return {.kind = form::literal, .where = where, .is_real = value.is_real(), .value = value};
}

term make(form kind, spec_location where, bool is_real, std::vector<term> operands) {
  const auto is_faulty = [](const term& operand) { return operand.kind == form::faulty; };
  if (std::any_of(operands.begin(), operands.end(), is_faulty)) return {};
  return {kind, where, is_real, std::move(operands)};
}

term as_real(term value) {
  if (value.is_real) return value;
  if (value.kind == form::literal) return literal(value.value.as_real(), value.where);
  return around(form::promote, true, std::move(value));
}

term cast(scalar to, term value) {
  if (to == scalar::f64) return as_real(std::move(value));
  if (to == scalar::i64 && !value.is_real) return value;
  term converted = around(form::cast, dcl::is_real(to), std::move(value));
  converted.held = to;
  return converted;
}

bool is_range(const term& index) {
  return index.kind == form::through || index.kind == form::until || index.kind == form::whole;
}

} // namespace dcl::checked
