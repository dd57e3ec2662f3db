#include "runtime/studies/forecast/guesses.hpp"

#include <cmath>
#include <utility>

#include "core/scalars.hpp"

namespace dcl::forecast {
namespace {

/// Each is given for two passes, since a loop may test what the pass before has read.
constexpr std::array<int, 3> endings{0, 100, -1};
constexpr int64_t passes_to_end = 2 * endings.size();

} // namespace

int64_t guesses::passes_to_follow() const {
  constexpr int64_t enough = 9;
  return std::min(wanted_.value_or(enough), enough);
}

void guesses::open_loop(bool is_while) {
  is_while_.push_back(is_while);
  if (is_while) counted_.recording.push_back(&whiles_.emplace_back().this_pass);
}

void guesses::end_pass() {
  if (!is_while_.back()) return;
  while_loop& loop = whiles_.back();
  loop.launches += ledger::launches_in(loop.this_pass);
  if (++loop.passes <= passes_to_follow()) loop.usual_pass.swap(loop.this_pass);
  loop.this_pass.clear();
}

void guesses::close_loop() {
  const bool was_while = is_while_.back();
  is_while_.pop_back();
  if (!was_while) return;
  counted_.recording.pop_back();
  while_loop loop = std::move(whiles_.back());
  whiles_.pop_back();
  // One that no value could end has gone its own length.
  if (loop.guessed_at.line == 0 || loop.passes > passes_to_follow() + passes_to_end) return;

  // `break` ends a pass early.
  if (const double launches = ledger::launches_in(loop.this_pass); launches > 0) {
    if (loop.passes++ == 0) loop.usual_pass = std::move(loop.this_pass);
    loop.launches += launches;
  }
  const auto more = static_cast<double>(wanted_.value_or(loop.passes) - loop.passes);
  counted_.repeat(loop.usual_pass, more);
  const double in_a_pass = ledger::launches_in(loop.usual_pass);
  loops_ = {loops_.entered > 0 ? loops_.first : loop.guessed_at,
            loops_.entered + 1,
            loops_.passes_followed + static_cast<double>(loop.passes),
            loops_.passes + static_cast<double>(loop.passes) + more,
            loops_.launches + loop.launches + more * in_a_pass,
            loops_.launches_in_a_pass + in_a_pass};
}

number guesses::guess(spec_location where, scalar type) {
  if (first_place_.line == 0) first_place_ = where;
  if (!whiles_.empty()) {
    while_loop& loop = whiles_.back();
    if (loop.guessed_at.line == 0) loop.guessed_at = where;
    if (const int64_t over = loop.passes - passes_to_follow(); over >= 0 && over < passes_to_end) {
      const int ending = endings[over / 2];
      return is_real(type) ? number(ending > 1 ? HUGE_VAL : ending) : number(ending);
    }
    if (counts_up_ && !is_real(type)) return loop.passes;
  }
  if (const auto known = known_.find({where.line, where.column}); known != known_.end())
    return known->second;
  return is_real(type) ? number(1.0) : number(1);
}

} // namespace dcl::forecast
