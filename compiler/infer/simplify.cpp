// Removes the wraps, choices and masks that make no difference at one point of a kernel.
#include "compiler/infer/scope.hpp"

namespace dcl::infer {

poly scope::simplified(const poly& value) {
  std::map<const atom*, poly> done;
  return simplified_with(value, done);
}

poly scope::simplified_with(const poly& value, std::map<const atom*, poly>& done) {
  return with_global_ids(map_atoms(value, [&](const atom* one) {
    if (one->operands.empty()) return poly(one);
    if (!done.contains(one)) done.emplace(one, simplified_atom(one, done));
    return done.at(one);
  }));
}

poly scope::simplified_atom(const atom* one, std::map<const atom*, poly>& done) {
  if (one->is == kind::select) {
    const poly condition = simplified_with(one->operands[0], done);
    if (proves(condition)) return simplified_with(one->operands[1], done);
    if (proves(opposite(condition))) return simplified_with(one->operands[2], done);
    // What is learnt in an arm holds only there, and the result is used only there.
    const poly yes = with(condition).simplified(one->operands[1]);
    return select(condition, yes, with(opposite(condition)).simplified(one->operands[2]));
  }
  if (one->is == kind::all) {
    scope inner = *this;
    std::vector<poly> parts;
    for (const poly& part : one->operands) inner.add(parts.emplace_back(inner.simplified(part)));
    return all_of(std::move(parts));
  }
  poly rebuilt =
      with_operands(one, [&](const poly& operand) { return simplified_with(operand, done); });
  return rebuilt.as(one->is) != nullptr ? simplified_operation(rebuilt.as_atom()) : rebuilt;
}

poly scope::simplified_operation(const atom* one) {
  const poly& a = one->operands.front();
  const poly& b = one->operands.back();
  const auto lies_below = [&](const poly& value, const poly& end) {
    return proves(between(0, value, end - 1));
  };
  switch (one->is) {
    case kind::wrap: {
      // The planner stops rather than wrap round at 64 bits, so only what it cannot see may do so.
      const bool is_long = std::abs(one->index) == 64 && !a.has(kinds(kind::unknown));
      // No test of the launch can speak of an element. One that is so near to the end of its type
      // as to wrap a count round is past any buffer.
      const bool counts = std::abs(one->index) == 32 && a.has(kinds(kind::element)) &&
                          (one->index < 0 || a.has(kinds(kind::counter)));
      const wide margin = counts ? 4096 : 0;
      const bool fits = tentatively([&] {
        return ((is_long && one->index < 0) ||
                grants(poly::constant(one->range.low - (one->index < 0 ? margin : 0)), a)) &&
               (is_long || grants(a, poly::constant(one->range.high + margin)));
      });
      return fits ? a : one;
    }
    case kind::at_least_zero: return as_range_check(a).value_or(one);
    case kind::minimum:
    case kind::maximum:
      if (proves(at_most(a, b))) return one->is == kind::minimum ? a : b;
      if (proves(at_most(b, a))) return one->is == kind::minimum ? b : a;
      return one;
    case kind::remainder: return lies_below(a, b) ? a : one;
    case kind::shift_right:
      if (b.is_constant() && lies_below(a, make(kind::power, {b}))) return 0;
      return as_quotient(a, b).value_or(one);
    case kind::bit_and: {
      const bool is_low_mask = b.is_constant() && (b.offset() & (b.offset() + 1)) == 0;
      return is_low_mask && lies_below(a, b + 1) ? a : one;
    }
    case kind::bit_or:
    case kind::bit_xor:
      for (const auto& [high, low] : {std::pair(a, b), std::pair(b, a)}) {
        wide bits = 0;
        for (const term& part : high.terms()) bits |= part.scale;
        if ((bits & 1) == 0 && lies_below(low, poly::constant(bits & -bits))) return a + b;
      }
      return one;
    default: return one;
  }
}

/// `(uint)i < n` says that `i` is neither negative nor as large as `n`.
std::optional<poly> scope::as_range_check(const poly& inequality) {
  for (const atom* one : inequality.atoms()) {
    const auto [scale, rest] = inequality.split(one);
    if (one->is != kind::wrap || one->index < 0 || (scale != 1 && scale != -1)) continue;
    const poly& value = one->operands[0];
    const poly most = scale == 1 ? -rest - 1 : rest;
    const poly span = poly::constant(two_to(one->index));
    const bool is_long = one->index == 64 && !value.has(kinds(kind::unknown)) &&
                         !most.has(kinds(kind::unknown, kind::wrap));
    if (!is_long && !tentatively([&] {
          return grants(value, span - 1) && grants(maximum(most, -1) + 1, value + span);
        }))
      continue;
    const poly inside = between(0, value, most);
    return scale == 1 ? opposite(inside) : inside;
  }
  return std::nullopt;
}

/// A compiler divides by a constant with a product and a shift.
std::optional<poly> scope::as_quotient(const poly& product, const poly& bits) {
  if (!bits.is_constant()) return std::nullopt;
  poly whole = product;
  wide shift = bits.offset();
  while (whole.as(kind::shift_right) != nullptr && whole.as_atom()->operands[1].is_constant()) {
    shift += whole.as_atom()->operands[1].offset();
    whole = poly(whole.as_atom()->operands[0]);
  }
  wide factor = 0;
  for (const term& part : whole.terms()) factor = common_divisor(factor, part.scale);
  if (factor < two_to(12) || shift < 0 || shift > 64) return std::nullopt;
  const wide scale = two_to(static_cast<int>(shift));
  const wide divisor = (scale + factor - 1) / factor;
  const wide error = factor * divisor - scale;
  const poly value = whole.divided(poly::constant(factor)).first;
  if (error == 0 || scale / error < two_to(15) || !tentatively([&] {
        return grants(0, value) && grants(value, poly::constant((scale - 1) / error));
      }))
    return std::nullopt;
  return make(kind::quotient, {value, poly::constant(divisor)});
}

/// Spots `group * size + lane`.
poly scope::with_global_ids(poly value) const {
  for (const launch_dimension& d : kernel_->dimensions) {
    const atom* lane = d.local_id.as_atom();
    const atom* group = d.group_id.as_atom();
    if (lane == nullptr || group == nullptr) continue;
    const auto [scale, rest] = value.split(lane);
    if (scale == 0 || rest.split(group).first != scale * d.local_size) continue;
    value = rest.split(group).second + scale * (d.item_id - d.offset);
  }
  return value;
}

} // namespace dcl::infer
