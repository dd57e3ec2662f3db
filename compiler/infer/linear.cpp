// Fourier-Motzkin elimination, which rounds each row as integers allow.
#include "compiler/infer/linear.hpp"

#include <array>
#include <numeric>

namespace dcl::infer {
namespace {

using row = std::vector<std::int64_t>;

/// Leaving a row out is always safe.
constexpr wide largest_scale = two_to(40);
constexpr wide largest_offset = two_to(80);
constexpr std::size_t most_new_rows = 600;

class tableau {
public:
  void add(row scales, wide offset) {
    std::int64_t divisor = 0;
    for (const std::int64_t scale : scales) divisor = std::gcd(divisor, scale);
    if (divisor == 0) {
      is_contradictory = is_contradictory || offset < 0;
      return;
    }
    if (divisor > 1) {
      for (std::int64_t& scale : scales) scale /= divisor;
      offset = floor_divide(offset, divisor);
    }
    if (magnitude(offset) > largest_offset) return;
    wide& kept = rows.try_emplace(std::move(scales), offset).first->second;
    kept = std::min(kept, offset);
  }

  /// The unknown that makes the fewest new rows. One with scales of 1 loses nothing to rounding.
  [[nodiscard]] std::size_t cheapest() const {
    std::pair<std::size_t, std::size_t> best{SIZE_MAX, 0};
    for (std::size_t column = 0; column < rows.begin()->first.size(); ++column) {
      std::array<std::size_t, 2> count{};
      std::array<bool, 2> is_steep{};
      for (const auto& [scales, offset] : rows) {
        if (scales[column] == 0) continue;
        ++count.at(scales[column] > 0);
        is_steep.at(scales[column] > 0) |= std::abs(scales[column]) > 1;
      }
      if (count[0] + count[1] == 0) continue;
      const std::size_t penalty = is_steep[0] && is_steep[1] ? 100 : is_steep[0] || is_steep[1];
      best = std::min(best, {count[0] * count[1] * (1 + penalty), column});
    }
    return best.second;
  }

  void eliminate(std::size_t column) {
    std::array<std::vector<std::pair<row, wide>>, 2> sides;
    for (auto next = rows.begin(); next != rows.end();) {
      if (next->first[column] == 0) {
        ++next;
        continue;
      }
      sides.at(next->first[column] > 0).emplace_back(*next);
      next = rows.erase(next);
    }
    std::size_t made = 0;
    for (const auto& [above, above_offset] : sides[0]) {
      for (const auto& [below, below_offset] : sides[1]) {
        if (++made > most_new_rows || is_contradictory) return;
        const wide up = below[column];
        const wide down = -above[column];
        row sum(above.size());
        bool fits = true;
        for (std::size_t i = 0; i < sum.size(); ++i) {
          const wide scale = up * above[i] + down * below[i];
          fits = fits && magnitude(scale) <= largest_scale;
          sum[i] = static_cast<std::int64_t>(scale);
        }
        if (fits) add(std::move(sum), up * above_offset + down * below_offset);
      }
    }
  }

  std::map<row, wide> rows;
  bool is_contradictory = false;
};

} // namespace

bool are_contradictory(const std::vector<poly>& inequalities, atom_pool& pool) {
  std::map<atom_list, std::size_t> columns;
  for (const poly& inequality : inequalities) {
    for (const term& one : inequality.terms()) {
      if (!one.factors.empty()) columns.try_emplace(one.factors, columns.size());
    }
  }
  tableau all;
  for (const poly& inequality : inequalities) {
    row scales(columns.size());
    bool fits = true;
    for (const term& one : inequality.terms()) {
      if (one.factors.empty()) continue;
      fits = fits && magnitude(one.scale) <= largest_scale;
      scales[columns.at(one.factors)] = static_cast<std::int64_t>(one.scale);
    }
    if (fits) all.add(std::move(scales), inequality.offset());
  }
  for (const auto& [factors, column] : columns) {
    const interval range = poly(std::vector<term>{{factors, 1}}).range();
    for (const int sign : {1, -1}) {
      const wide end = sign > 0 ? range.low : range.high;
      row scales(columns.size());
      scales[column] = sign;
      // No proof needs an end that is only a guard against overflow.
      if (magnitude(end) <= two_to(34)) all.add(std::move(scales), -sign * end);
    }
  }
  while (!all.is_contradictory && !all.rows.empty()) {
    pool.spend(all.rows.size() * (1 + columns.size() / 8));
    all.eliminate(all.cheapest());
  }
  return all.is_contradictory;
}

} // namespace dcl::infer
