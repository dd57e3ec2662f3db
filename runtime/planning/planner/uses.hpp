// A launch's accesses, sorted by buffer and by what they mean for the buffer's data.
#pragma once

#include "runtime/planning/planner/job_state.hpp"
#include "runtime/planning/planner/memory.hpp"

namespace dcl::planner {

class launch_analysis {
public:
  launch_analysis(const job_state& job, planner_memory& memory, const launch_request& request);

  /// In a launch that is not cut, reducing and scattering are plain writing.
  [[nodiscard]] std::vector<buffer_use> uses(bool is_cut) const;
  /// The same object for every launch in which these accesses come to the same.
  [[nodiscard]] std::shared_ptr<const access_set> set_of(std::vector<int> accesses) const;

  /// Whether earlier launches have had all the sets that were asked for.
  [[nodiscard]] bool is_familiar() const { return is_familiar_; }

  [[nodiscard]] const clauses::meta_function& function() const { return *facts_->function; }
  [[nodiscard]] const clauses::launch_facts& facts() const { return *facts_; }
  [[nodiscard]] const launch_request& request() const { return request_; }

private:
  [[nodiscard]] buffer_use use_of(buffer_id buffer, bool is_cut) const;
  [[nodiscard]] merge_rule rule_for_changes(buffer_id buffer) const;
  void check_reductions_stand_apart(const buffer_use& use) const;

  const job_state& job_;
  planner_memory& memory_;
  const launch_request& request_;
  std::shared_ptr<const clauses::launch_facts> facts_;
  mutable bool is_familiar_ = true;
};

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
