// A launch's accesses, sorted by buffer and by what they mean for the buffer's data.
#pragma once

#include "runtime/planning/planner/narrowing.hpp"

namespace dcl::planner {

class launch_analysis {
public:
  launch_analysis(job_state& job, planner_memory& memory, const launch_request& request);

  /// In a launch that is not cut, reducing and scattering are plain writing.
  [[nodiscard]] std::vector<buffer_use> uses(bool is_cut);
  /// What a part must have of a buffer from which an address slice takes indices.
  [[nodiscard]] std::shared_ptr<const access_set> indices_in(buffer_id buffer, bool may_inspect);

  /// A use whose stores are merged, so that parts may write the same elements.
  struct merged_use {
    buffer_use use;
    /// If two parts load one of these, one might miss the other's update. Null if there are none.
    std::shared_ptr<const access_set> loads;
  };
  /// Empty unless the buffer's clauses are inferred, and it is known what the kernel loads of it.
  [[nodiscard]] std::optional<merged_use> merged(const buffer_use& use);
  /// The same object for every launch in which these accesses come to the same.
  [[nodiscard]] std::shared_ptr<const access_set> set_of(std::vector<int> accesses) const;

  /// Whether earlier launches have had all the sets that were asked for.
  [[nodiscard]] bool is_familiar() const { return is_familiar_; }

  /// These two are as in `narrowing`.
  void check_overflows() { slices_.check_overflows(); }
  bool distrust(const buffer_use& use) { return slices_.distrust(use); }
  [[nodiscard]] bool has_new_inputs() const { return slices_.has_new_inputs(); }

  [[nodiscard]] const clauses::meta_function& function() const { return *facts_->function; }
  [[nodiscard]] const clauses::launch_facts& facts() const { return *facts_; }
  [[nodiscard]] const launch_request& request() const { return request_; }

private:
  template <typename Test>
  [[nodiscard]] std::shared_ptr<const access_set> set_where(buffer_id buffer, Test is_wanted) const;
  [[nodiscard]] buffer_use use_of(buffer_id buffer, bool is_cut) const;
  [[nodiscard]] merge_rule rule_for_changes(buffer_id buffer) const;
  void check_reductions_stand_apart(const buffer_use& use) const;

  const job_state& job_;
  planner_memory& memory_;
  const launch_request& request_;
  std::shared_ptr<const clauses::launch_facts> facts_;
  narrowing slices_;
  mutable bool is_familiar_ = true;
};

/// Whether any set is not regular, so that each worker has to look at its own items.
bool is_inspected(const std::vector<buffer_use>& uses);

/// By the whole launch, roughly: of each buffer, the largest set.
double bytes_touched(const job_state& job, const std::vector<buffer_use>& uses);

/// Calls `visit(const access_set&)` for each set of a use.
template <typename Visit>
void for_each_set(const buffer_use& use, Visit&& visit) {
  if (use.writes) visit(*use.writes);
  if (use.needs) visit(*use.needs);
  for (const buffer_use::merged& merge : use.merges) visit(*merge.elements);
}

} // namespace dcl::planner
