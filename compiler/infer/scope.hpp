// What is known at one point of a kernel, in every launch, and what follows from it.
#pragma once

#include "compiler/infer/summary.hpp"

namespace dcl::infer {

/// Whether a meta-function can write it, and the planner can evaluate it quickly and without
/// overflow, given the leaves of these kinds.
bool is_expressible(const poly& value, kind_set leaves);
bool is_expressible(const atom* one, kind_set leaves);

constexpr kind_set uniform_leaves = kinds(kind::named);

class scope {
public:
  /// `assumed` collects conditions on the launch that results rely on. Without it none are made.
  explicit scope(launches& kernel, std::vector<poly>* assumed = nullptr)
      : kernel_(&kernel), assumed_(assumed) {}

  void add(const poly& condition);
  [[nodiscard]] scope with(const poly& condition) const;
  void replace(const atom* old, const poly& value);
  [[nodiscard]] const std::vector<poly>& facts() const { return facts_; }
  [[nodiscard]] launches& kernel() const { return *kernel_; }

  bool proves(const poly& condition);
  bool is_impossible();
  /// Whether `low <= high` is proved, or holds in the usual launch and is now assumed.
  bool grants(const poly& low, const poly& high);
  /// 1 if it is never negative, -1 if it is never positive, and otherwise 0.
  int sign_of(const poly& value);

  // simplify.cpp
  /// Equal to `value` wherever the facts and the assumptions hold.
  poly simplified(const poly& value);

  // bounds.cpp
  /// Expressible values that `value` never passes. Those too large to be of use are left out.
  std::vector<poly> upper_bounds(const poly& value, kind_set leaves);
  std::vector<poly> lower_bounds(const poly& value, kind_set leaves);

  // loops.cpp
  /// Adds what the earlier passes of a loop imply. No fact so far may change within the loop.
  /// Of elements, it speaks only of those that are `loaded` by now, as others may not exist.
  void enter(const kernel_summary& summary, int loop, const atom_list& loaded);

private:
  void forget_failures();
  /// Forgets the assumptions that `attempt` has made, if it fails.
  bool tentatively(const std::function<bool()>& attempt);

  poly simplified_atom(const atom* one, std::map<const atom*, poly>& done);
  poly simplified_with(const poly& value, std::map<const atom*, poly>& done);
  poly simplified_operation(const atom* one);
  std::optional<poly> as_range_check(const poly& inequality);
  std::optional<poly> as_quotient(const poly& product, const poly& bits);
  [[nodiscard]] poly with_global_ids(poly value) const;

  void add_uppers(const poly& value, kind_set leaves, int depth, std::vector<poly>& found);
  std::vector<poly> own_uppers(const atom* one, int sign, kind_set leaves, int depth);
  std::optional<poly> best_upper(const poly& value, kind_set leaves, int depth);

  std::optional<poly> limit_from(const poly& goes_on, const atom* counter);
  void bound(const carried_value& carried, const std::vector<poly>& goes_on);

  launches* kernel_;
  std::vector<poly>* assumed_;
  std::vector<poly> facts_;
  /// For each launch, the first of them in the spec's terms.
  std::vector<std::vector<fact>> translated_;
  std::map<poly, bool> proved_;
};

} // namespace dcl::infer
