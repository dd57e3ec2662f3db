// A plan's loops and variables, as state that a checkpoint can save and restore.
//
// A resumed plan starts from its top and *seeks*: it skips every statement, and enters the branches
// and loops that the checkpoint was saved in. Loops are numbered from 1, in the order of the text.
#pragma once

#include <variant>

#include "dcl/plan/slices.hpp"

namespace dcl {

class job;
namespace session {
class plan_state;
class session;
} // namespace session

/// A `for` or a `while` of the `run` block. The job can be saved after each pass.
class [[nodiscard]] loop {
public:
  struct sentinel {};
  struct iterator {
    loop* of;
    integer operator*() const { return of->value_; }
    void operator++() const { of->advance(); }
    bool operator!=(sentinel /*unused*/) const { return of->done_ < of->count_; }
  };

  loop(session::session& owner, int number, const std::optional<range>& values, bool raisable);
  loop(const loop&) = delete;
  loop& operator=(const loop&) = delete;
  ~loop();

  iterator begin() { return {this}; }
  static sentinel end() { return {}; }
  void advance();

private:
  friend class session::plan_state;

  session::session& owner_;
  int number_;
  /// Empty for a `while`.
  std::optional<range> values_;
  bool is_raisable_;
  integer value_;
  std::int64_t done_ = 0;
  std::int64_t count_ = 0;
};

/// Makes a variable part of every checkpoint for as long as this lives. While the plan seeks, it
/// gives the variable its saved value.
class [[nodiscard]] kept {
public:
  using address = std::variant<integer*, double*, table<integer>*, table<double>*>;

  kept(job& owner, const char* name, address variable);
  kept(const kept&) = delete;
  kept& operator=(const kept&) = delete;
  ~kept();

private:
  session::session& owner_;
};

} // namespace dcl
