// Facts about a pass of a loop, by induction over the passes before it.
#include "compiler/infer/scope.hpp"

namespace dcl::infer {
namespace {

poly with_masks_spelt_out(const poly& value) {
  return map_atoms(value, [](const atom* one) -> poly {
    if (one->is != kind::bit_and || !one->operands[1].is_constant()) return one;
    const poly rest = make(kind::bit_and, {one->operands[0], -one->operands[1] - 1});
    return rest.as(kind::bit_and) != nullptr ? poly(one) : one->operands[0] - rest;
  });
}

} // namespace

void scope::enter(const kernel_summary& summary, int loop, const atom_list& loaded) {
  const loop_summary& entered = summary.loops[loop];
  const auto depends_on_count_alone = [&](const poly& condition) {
    const auto is_unread = [&](const atom* a) {
      return a->is == kind::element && !holds(loaded, a);
    };
    return condition.mentions(entered.counter) &&
           std::ranges::none_of(condition.all_atoms(), is_unread) &&
           !summary.changes_in(replaced(condition, entered.counter, 0), loop);
  };
  for (const poly& condition : entered.goes_on) {
    if (!depends_on_count_alone(condition)) continue;
    tentatively([&] {
      const std::optional<poly> limit = limit_from(condition, entered.counter);
      if (limit) add(*limit);
      return limit.has_value();
    });
  }
  std::vector<poly> goes_on = entered.goes_on;
  std::erase_if(goes_on, [](const poly& condition) { return condition.has(kinds(kind::element)); });
  for (const carried_value& carried : entered.carried) bound(carried, goes_on);
}

/// That the pass before this one went on, unless this is the first.
std::optional<poly> scope::limit_from(const poly& goes_on, const atom* counter) {
  const atom* test = goes_on.as_atom();
  if (test->is != kind::at_least_zero && test->is != kind::nonzero) return std::nullopt;
  const poly plain = simplified(unwrapped(test->operands[0], counter));
  auto [slope, start] = plain.split(counter);
  if (slope == 0 || (slope + start).mentions(counter)) return std::nullopt;
  if (test->is == kind::nonzero) {
    // It comes down to 0 without stepping over it.
    if (!slope.is_constant() || !with_masks_spelt_out(start).exactly_divided(slope))
      return std::nullopt;
    if (slope.offset() > 0) std::tie(slope, start) = std::pair(-slope, -start);
    if (!grants(0, start)) return std::nullopt;
    start = start + slope;
  }
  if (sign_of(slope) >= 0) return std::nullopt;
  const poly before_first = start - slope;
  const poly limit =
      at_most(0, slope * counter +
                     (proves(at_most(0, before_first)) ? before_first : maximum(before_first, 0)));
  // If nothing has wrapped round so far the limit holds, and then nothing may do so in this pass.
  scope pass = with(limit);
  if (pass.tentatively([&] { return pass.simplified(test->operands[0]) == plain; })) return limit;
  // A test for 0 sees only the low bits, and gives the same whether they have a sign or not.
  const atom* low_bits = test->operands[0].as(kind::wrap);
  if (test->is != kind::nonzero || low_bits == nullptr) return std::nullopt;
  const poly most = poly::constant(two_to(std::abs(low_bits->index)) - 1);
  return pass.grants(plain, most) && pass.grants(-most, plain) ? std::optional(limit)
                                                               : std::nullopt;
}

void scope::bound(const carried_value& carried, const std::vector<poly>& goes_on) {
  const poly value = carried.value;
  tentatively([&] {
    const poly first = simplified(carried.first);
    const poly rises = at_most(first, value);
    const poly falls = at_most(value, first);
    const poly stays_positive = at_most(0, value);
    for (const poly& claim : {all_of({stays_positive, falls}), all_of({stays_positive, rises}),
                              rises, falls, stays_positive}) {
      const auto is_kept = [&] {
        if (!proves(replaced(claim, carried.value, first))) return false;
        scope pass = with(claim);
        for (const poly& condition : goes_on) pass.add(pass.simplified(condition));
        const poly next = pass.simplified(carried.next);
        return pass.proves(replaced(claim, carried.value, next));
      };
      if (!tentatively(is_kept)) continue;
      add(claim);
      return true;
    }
    return false;
  });
}

} // namespace dcl::infer
