// How a walk goes round a loop: many passes at once where it can, and to a fixed point where data
// alone ends the loop.
#include <algorithm>
#include <utility>

#include "runtime/planning/slices/slice_walk.hpp"

namespace dcl::slices {

void slice_walk::make_moves(path& one) const {
  for (const auto& [phi, value, known] : moved_) {
    const int held_in = program_.about[phi].held_in;
    known == knowledge::exact ? one.set(held_in, value) : one.forget(held_in, known);
  }
}

std::optional<std::vector<std::optional<int64_t>>> slice_walk::steps_of(const path& one) const {
  constexpr int64_t largest = int64_t{1} << 60;
  std::vector<std::optional<int64_t>> steps;
  for (const auto& [phi, value, known] : moved_) {
    if (known != known_of(one, phi)) return std::nullopt;
    steps.emplace_back();
    if (known != knowledge::exact) continue;
    const clauses::affine& old = value_of(one, phi);
    if (old.slope != value.slope || std::max(old.constant, value.constant) > largest ||
        std::min(old.constant, value.constant) < -largest)
      return std::nullopt;
    steps.back() = value.constant - old.constant;
  }
  return steps;
}

bool slice_walk::repeat(path& one, const slice_program::loop& loop) {
  if (!trials_.empty() && trials_.back().loop == &loop) {
    trials_.back().has_failed = steps_of(one) != trials_.back().steps;
    return false;
  }
  if ((one.tested_loops & loop.bit()) == 0) return widen(one, loop);
  one.widened_loops &= ~loop.bit();
  const bool is_tried = !loop.writes_arrays && !(loop.reads_buffers && asked_.has_indices) &&
                        --patience_[&loop - program_.loops.data()].passes_to_wait < 0;
  const auto steps = is_tried ? steps_of(one) : std::nullopt;
  make_moves(one);
  if (steps) skip_passes(one, loop, *steps);
  return true;
}

/// Any number of passes may follow, so a variable that has changed may have any value.
bool slice_walk::widen(path& one, const slice_program::loop& loop) {
  bool is_new = (one.widened_loops & loop.bit()) == 0;
  for (auto& [phi, value, known] : moved_) {
    const knowledge before = known_of(one, phi);
    if (before == knowledge::exact && known == before && !is_same(value, value_of(one, phi)))
      known = lost_;
    known = std::max(known, before);
    is_new = is_new || known != before;
  }
  make_moves(one);
  for (int64_t slot = program_.slots.begin; loop.writes_arrays && slot < program_.slots.end; ++slot)
    one.forget(static_cast<int>(slot), knowledge::none);
  one.widened_loops |= loop.bit();
  return is_new;
}

void slice_walk::skip_passes(path& one, const slice_program::loop& loop,
                             const std::vector<std::optional<int64_t>>& steps) {
  constexpr int64_t growth = 64;
  constexpr int most_trials = 12;
  const std::vector<moved_value> variables = moved_;
  int64_t most_passes = int64_t{1} << 48;
  for (const std::optional<int64_t>& step : steps)
    most_passes = std::min(most_passes, (int64_t{1} << 56) / (std::abs(step.value_or(0)) + 1));

  int64_t skipped = 0;
  int64_t passes = growth;
  bool has_found_end = false;
  for (int trials = 0; trials < most_trials && one.over.free_axis() >= 0; ++trials) {
    passes = std::min(passes, most_passes);
    if (passes < 2) break;
    moved_ = variables;
    const loop_trial tried = try_passes(one, {&loop, steps}, passes);
    if (tried.has_failed) {
      passes = tried.whole_passes;
      has_found_end = true;
      continue;
    }
    for (std::size_t i = 0; i < steps.size(); ++i)
      one.over.variables[program_.about[variables[i].phi].held_in].constant +=
          steps[i].value_or(0) * passes;
    skipped += passes;
    if (has_found_end) break;
    passes *= growth;
  }
  auto& [passes_to_wait, failures] = patience_[&loop - program_.loops.data()];
  failures = skipped > 0 ? 0 : std::min<int64_t>(failures + 1, 6);
  passes_to_wait = (int64_t{1} << failures) - 1;
}

slice_walk::loop_trial slice_walk::try_passes(const path& one, loop_trial trial, int64_t passes) {
  path all_passes = one;
  all_passes.turn = 2 * one.at;
  const int axis = one.over.free_axis();
  all_passes.over.extent.at(axis) = passes;
  clauses::affine pass;
  pass.set_slope(axis, 1);
  all_passes.set(program_.pass_register(*trial.loop), pass);
  for (std::size_t i = 0; i < moved_.size(); ++i) {
    all_passes.over.variables[program_.about[moved_[i].phi].held_in].set_slope(
        axis, trial.steps[i].value_or(0));
  }

  std::array<std::pair<knowledge, std::size_t>, 2> before;
  std::ranges::transform(found_.accesses, before.begin(), [](const walk_findings& some) {
    return std::pair(some.known, some.by_item.size());
  });
  const std::optional<int> overflowing_site = found_.overflowing_site;
  trials_.push_back(std::move(trial));
  follow(path_set(std::move(all_passes)));
  const bool has_failed = has_stopped();
  trial = std::move(trials_.back());
  trials_.pop_back();
  trial.has_failed = has_failed;

  if (has_failed) found_.overflowing_site = overflowing_site;
  for (std::size_t writes = 0; writes < 2; ++writes) {
    walk_findings& some = found_.accesses.at(writes);
    if (has_failed) {
      some.known = before.at(writes).first;
      some.by_item.truncate(before.at(writes).second);
    } else if (asked_.has_indices && trials_.empty()) {
      some.united.add(std::exchange(some.by_item, {}).elements());
    }
  }
  return trial;
}

} // namespace dcl::slices
