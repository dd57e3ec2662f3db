// The part of the planner that writes the tasks of one step, and changes the ownership to what it
// is after it.
#pragma once

#include "runtime/planning/planner/inspection.hpp"
#include "runtime/planning/planner/job_state.hpp"
#include "runtime/planning/planner/memory.hpp"

namespace dcl::planner {

class step_writer {
public:
  step_writer(job_state& job, planner_memory& memory, inspection& others);

  /// Gives each of these elements that has no owner to the worker at whose home it lies.
  void settle(buffer_id buffer, const regions::region& elements) {
    settle(buffer, elements, job_[buffer].home);
  }
  /// The same, to these holders, which share no element.
  void settle(buffer_id buffer, const regions::region& elements,
              const std::shared_ptr<const distribution>& holders);
  /// For a worker that has a launch to itself, and holds its buffers whole, as a one-device program
  /// does.
  void hold_whole(buffer_id buffer, worker_id holder, bool is_changed);
  void read(buffer_id buffer, const std::shared_ptr<distribution>& needs);
  /// The worker, which this step has made read the elements, becomes their owner.
  void hand_over(buffer_id buffer, worker_id reader, const regions::region& elements);
  void write(buffer_id buffer, const std::shared_ptr<distribution>& writes);
  /// After `write`: those elements that workers wrote in their ghost zones are current there too.
  void write_again(buffer_id buffer, const std::shared_ptr<distribution>& with_ghost_zones);
  void merge(buffer_id buffer, const std::shared_ptr<distribution>& changed, merge_rule rule);

  [[nodiscard]] std::shared_ptr<const step> finish();

  step written;

private:
  void tell_owners(buffer_id buffer, distribution& users);
  /// The buffer's ownership, to change in place. It is made unique when the step is finished.
  ownership& draft_of(buffer_id buffer);

  job_state& job_;
  planner_memory& memory_;
  inspection& others_;
  std::map<buffer_id, std::shared_ptr<ownership>> drafts_;
};

} // namespace dcl::planner
