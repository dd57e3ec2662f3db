// The stand-ins for values that kernels would compute, which decide how long loops on them go.
#pragma once

#include <deque>

#include "runtime/studies/forecast/ledger.hpp"

namespace dcl::forecast {

/// A guess is the last value that was known at its place, or 1, which keeps most loops going. A
/// `while` loop that has had a guess is followed for a few passes, and is then given other values
/// until one ends it. Its last ordinary pass is counted again for the passes that are wanted.
class guesses {
public:
  /// With no passes in `basis`, such a loop counts for as long as it was followed.
  guesses(ledger& counted, const forecast_basis& basis)
      : counted_(counted), wanted_(basis.passes), counts_up_(basis.guesses_count_up) {}

  void open_loop(bool is_while);
  void end_pass();
  void close_loop();

  void learn(spec_location where, number value) { known_[{where.line, where.column}] = value; }
  number guess(spec_location where, scalar type);

  /// Of the first guess. Line 0 if there was none.
  [[nodiscard]] spec_location first_place() const { return first_place_; }
  [[nodiscard]] const open_loops& loops() const { return loops_; }

private:
  struct while_loop {
    int64_t passes = 0;
    /// Of its first guess.
    spec_location guessed_at;
    ledger::stretch this_pass;
    ledger::stretch usual_pass;
    double launches = 0;
  };

  [[nodiscard]] int64_t passes_to_follow() const;

  ledger& counted_;
  std::optional<int64_t> wanted_;
  bool counts_up_;
  std::vector<bool> is_while_;
  std::deque<while_loop> whiles_;
  std::map<std::pair<int, int>, number> known_;
  spec_location first_place_;
  open_loops loops_;
};

} // namespace dcl::forecast
