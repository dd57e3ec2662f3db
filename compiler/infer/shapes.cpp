#include "compiler/infer/shapes.hpp"

namespace dcl::infer {
namespace {

/// What the kernel may have multiplied by to get past one dimension.
std::vector<poly> pitches_in(const poly& index, const poly& extent, scope& known) {
  std::vector<poly> candidates;
  const poly in_first_launch = known.kernel().cases[0].in_spec_terms(extent);
  for (const atom* one : index.all_atoms()) {
    if (!poly(one).is_uniform()) {
      add_once(candidates, index.split(one).first);
    } else if (one->is < kind::at_least_zero) {
      // As in `n`, `n + 2` and `3 * n`.
      const poly value = known.kernel().cases[0].in_spec_terms(one);
      const auto [times, more] = value.is_constant() ? std::pair(poly(1), in_first_launch - value)
                                                     : in_first_launch.divided(value);
      if (times.is_constant() && more.is_constant()) add_once(candidates, times * one + more);
    }
  }
  if (in_first_launch.is_constant()) add_once(candidates, in_first_launch);
  std::erase_if(candidates, [&](const poly& pitch) {
    return pitch == 0 || !pitch.is_uniform() || known.kernel().least_typical(pitch - extent) != 0 ||
           !known.proves(equal(pitch, extent));
  });
  return candidates;
}

/// Like `poly::divided`, but also within the arms of choices.
std::pair<poly, poly> rows_and_rest(const poly& index, const poly& pitch) {
  auto [rows, rest] = index.divided(pitch);
  for (const atom* one : rest.atoms()) {
    const auto [scale, others] = rest.split(one);
    if (one->is != kind::select || !scale.is_constant()) continue;
    const auto [yes_rows, yes_rest] = rows_and_rest(scale * one->operands[1], pitch);
    const auto [no_rows, no_rest] = rows_and_rest(scale * one->operands[2], pitch);

    rows = rows + select(one->operands[0], yes_rows, no_rows);
    rest = others + select(one->operands[0], yes_rest, no_rest);
  }
  return {rows, rest};
}

bool split_off(const poly& index, std::size_t count, const std::vector<poly>& extents, scope& known,
               std::vector<coordinate>& found) {
  const poly& extent = extents[count - 1];
  if (count == 1) {
    found.push_back({index, extent});
    return true;
  }
  const auto fits = [&](const poly& rows, const poly& rest) {
    if (!known.proves(between(0, rest, extent - 1)) ||
        !split_off(rows, count - 1, extents, known, found))
      return false;
    found.push_back({rest, extent});
    return true;
  };
  for (const poly& pitch : pitches_in(index, extent, known)) {
    std::vector ways{index.divided(pitch)};
    add_once(ways, rows_and_rest(index, pitch));
    for (const int borrowed : {0, 1, -1}) {
      for (const auto& [rows, rest] : ways) {
        if (fits(rows - borrowed, rest + pitch * borrowed)) return true;
      }
    }
  }
  return fits(0, index);
}

void add_arms(const poly& value, std::vector<poly>& arms) {
  const atom_list atoms = value.atoms();
  const auto choice = std::ranges::find(atoms, kind::select, &atom::is);
  if (choice == atoms.end() || arms.size() > 4) return add_once(arms, value);
  for (const int i : {2, 1}) add_arms(replaced(value, *choice, (*choice)->operands[i]), arms);
}

/// What the index equals, up to multiples of the extent, if it goes round the buffer's edge.
std::optional<poly> before_wrapping(const poly& index, const poly& extent, scope& known) {
  const auto is_round = [&](const poly& period) {
    return period.is_uniform() && known.proves(equal(period, extent));
  };
  if (const atom* rest = index.as(kind::remainder);
      rest != nullptr && is_round(rest->operands[1])) {
    const poly& period = rest->operands[1];
    if (!known.proves(at_most(0, rest->operands[0]))) return std::nullopt;
    const poly whole = map_atoms(rest->operands[0], [&](const atom* one) {
      return one->is == kind::remainder && one->operands[1] == period ? one->operands[0] : one;
    });
    poly least = whole.divided(period).second;
    if (period.is_constant() && 2 * least.offset() > period.offset()) return least - period;
    return least;
  }
  if (const atom* masked = index.as(kind::bit_and)) {
    const poly period = masked->operands[1] + 1;
    if (period.is_constant() && (period.offset() & (period.offset() - 1)) == 0 && is_round(period))
      return masked->operands[0];
  }
  std::vector<poly> arms;
  add_arms(index, arms);
  if (arms.size() < 2 || !known.proves(between(0, index, extent - 1))) return std::nullopt;
  std::ranges::stable_sort(arms, {}, &poly::size);
  for (const poly& arm : arms) {
    if (!arm.is_uniform() && known.proves(any_of({equal(index, arm), equal(index, arm + extent),
                                                  equal(index, arm - extent)})))
      return arm;
  }
  return std::nullopt;
}

} // namespace

std::vector<coordinate> coordinates_of(const poly& flat, const std::vector<poly>& extents,
                                       scope& known) {
  std::vector<coordinate> found;
  if (extents.empty()) return {{flat, std::nullopt}};
  if (!split_off(flat, extents.size(), extents, known, found)) {
    poly volume = 1;
    for (const poly& extent : extents) volume = volume * extent;
    found = {{flat, volume}};
  }
  for (coordinate& one : found) {
    if (const std::optional<poly> plain = before_wrapping(one.index, *one.extent, known))
      one = {*plain, one.extent, true};
  }
  return found;
}

} // namespace dcl::infer
