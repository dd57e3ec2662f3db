// The order in which cells and paths go through a slice.
#include "runtime/planning/slices/slice_walk.hpp"

#include <algorithm>

namespace dcl::slices {

slice_walk::slice_walk(const walk_request& asked)
    : asked_(asked),
      program_(asked.program),
      code_(program_.slice.program),
      in_local_memory_(program_.slice.local_arrays.size(),
                       asked.has_indices ? knowledge::none : knowledge::needs_indices),
      patience_(program_.loops.size()) {
  const std::vector<std::optional<int64_t>> values = program_.uniform_values(asked.launch);
  uniform_.assign(values.begin(), values.end());
}

walk_result slice_walk::over(const group_box& groups) && {
  groups_ = groups;
  if (!groups.empty()) follow(path_set(program_, asked_.launch.sizes, groups));
  found_.work = work_;
  found_.is_out_of_work = work_ > asked_.most_work;
  for (walk_findings& some : found_.accesses) {
    if (found_.is_out_of_work) some.known = std::max(some.known, asked_.if_too_long);
  }
  return std::move(found_);
}

bool slice_walk::has_stopped() const {
  if (work_ > asked_.most_work) return true;
  if (!trials_.empty()) return std::ranges::any_of(trials_, &loop_trial::has_failed);
  const auto is_open = [&](bool writes) {
    return asked_.wants.at(writes) && found_.accesses.at(writes).known != knowledge::none;
  };
  return !is_open(false) && !is_open(true);
}

void slice_walk::follow(path_set paths) {
  std::vector<path_set> waiting;
  while (!has_stopped()) {
    if (paths.empty()) {
      if (waiting.empty()) return;
      paths = std::move(waiting.back());
      waiting.pop_back();
    }
    const std::optional<clauses::refinement> needed = advance(paths);
    if (!needed || paths.fuse_axes(program_)) continue;
    if (!may_divide(paths.current(), *needed)) {
      give_up_on(paths.current(), asked_.if_too_long);
      ++paths.current().at;
      continue;
    }
    work_ += std::ssize(paths) * (4 + program_.register_count / 4);
    if (std::optional<path_set> rest = paths.divide(*needed)) waiting.push_back(*std::move(rest));
  }
}

bool slice_walk::may_divide(const path& one, const clauses::refinement& needed) {
  if (needed.how != clauses::refinement::kind::each) return true;
  for (loop_trial& trial : trials_) {
    trial.has_failed =
        one.over.variables[program_.pass_register(*trial.loop)].slope[needed.axis] != 0;
    if (trial.has_failed) return false;
  }
  return one.over.extent[needed.axis] <= asked_.longest_visit;
}

std::optional<clauses::refinement> slice_walk::advance(path_set& paths) {
  paths.start_pass();
  for (;; ++paths.current().at, ++work_) {
    const int at = paths.current().at;
    const code does = code_[at].does;
    if (does == code::stop) return paths.end_current(), std::nullopt;
    if (does == code::jump) return branch(paths), std::nullopt;
    if (does == code::block || does == code::phi || does == code::meet ||
        program_.about[at].is_uniform)
      continue;
    clauses::range_arithmetic arithmetic(paths.current().over);
    execute(paths, arithmetic);
    if (arithmetic.needed) return arithmetic.needed;
  }
}

void slice_walk::branch(path_set& paths) {
  ++work_;
  const int first = paths.current().at;
  const int condition = code_[first].a;
  // A path that has guessed at the second side of a branch starts at that side's jump.
  if (condition < 0 || code_[first].value == 0) return jump(paths, first);
  int second = first + 1;
  while (code_[second].does == code::move) ++second;

  if (known_of(paths.current(), condition) != knowledge::exact) {
    paths.fork().at = second;
    return jump(paths, first);
  }
  for (const slice_program::loop& around : program_.loops) {
    const auto leaves = [&](int side) { return code_[side].b >= around.extent.end; };
    if (around.extent.covers({first, first + 1}) && (leaves(first) || leaves(second)))
      paths.current().tested_loops |= around.bit();
  }
  jump(paths, value_of(paths.current(), condition).constant != 0 ? first : second);
}

void slice_walk::jump(path_set& paths, int jump_at) {
  path& one = paths.current();
  const int target = code_[jump_at].b;
  if (!trials_.empty() && target >= trials_.back().loop->extent.end) {
    loop_trial& trial = trials_.back();
    trial.has_failed = true;
    trial.whole_passes = static_cast<int64_t>(
        one.over.range_of(one.over.variables[program_.pass_register(*trial.loop)]).first);
    return;
  }
  moved_.clear();
  for (int at = jump_at + 1; code_[at].does == code::move; ++at) {
    const knowledge known = known_of(one, code_[at].a);
    moved_.push_back(
        {code_[at].b, known == knowledge::exact ? value_of(one, code_[at].a) : 0, known});
  }
  one.at = target;
  one.turn = 2 * target;
  const int entered = program_.about[target].in_loop;
  if (target > jump_at) {
    make_moves(one);
  } else if (repeat(one, program_.loops[entered])) {
    // The next pass starts when every path has finished this one.
    one.turn = 2 * static_cast<int>(program_.loops[entered].extent.end) - 1;
  } else {
    return paths.end_current();
  }
  if (entered >= 0 && program_.loops[entered].extent.begin == target) {
    one.tested_loops &= ~program_.loops[entered].bit();
    if (target > jump_at) one.widened_loops &= ~program_.loops[entered].bit();
  }
  if (paths.size() > 1) work_ += std::ssize(code_) / 16;
  paths.requeue(program_, lost_);
}

} // namespace dcl::slices
