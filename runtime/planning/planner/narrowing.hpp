// The choice of where address slices take the place of inferred clauses. Clauses hold for any
// launch, and so may name far more than this one touches.
#pragma once

#include "runtime/planning/planner/sliced_buffer.hpp"

namespace dcl::planner {

class narrowing {
public:
  narrowing(job_state& job, planner_memory& memory, const launch_request& request)
      : job_(job), memory_(memory), request_(request) {}

  /// The use as slices find it, if that is a gain. Without `may_inspect`, none reads an index.
  buffer_use narrowed(const buffer_use& wide, bool may_inspect);
  /// For a use in which parts write the same elements. Returns whether `narrowed` may now do
  /// better, since it had trusted clauses that look up indices.
  bool distrust(const buffer_use& use);
  /// Null unless every pointer that is given the buffer has inferred clauses and a slice. The
  /// launch is replayed only for arguments that come to the same in those.
  std::shared_ptr<const sliced_buffer> relied_on(buffer_id buffer);
  /// Throws run_error if an index into a buffer is sure to wrap round at 32 bits.
  void check_overflows();

  /// Whether the plan depends on more than earlier ones of the kernel did, so that the key under
  /// which it would be kept is too short.
  [[nodiscard]] bool has_new_inputs() const { return has_new_inputs_; }

private:
  [[nodiscard]] bool is_inferred(buffer_id buffer) const;
  [[nodiscard]] std::vector<group_box> samples() const;
  [[nodiscard]] bool collides(const buffer_use& use) const;
  [[nodiscard]] bool is_read_widely(const buffer_use& use) const;
  [[nodiscard]] bool is_gain(const access_set& wide, const access_set& narrow, bool writes) const;
  [[nodiscard]] buffer_use without_indices(const buffer_use& wide,
                                           const std::shared_ptr<const sliced_buffer>& found) const;
  bool is_worth_inspecting(const buffer_use& use, const sliced_buffer& found);
  buffer_use with_indices(const buffer_use& wide,
                          const std::shared_ptr<const sliced_buffer>& found);
  kernel_state::pointer& state_of(buffer_id buffer);
  void rely_on(const sliced_buffer& found, bool reads_indices);

  job_state& job_;
  planner_memory& memory_;
  const launch_request& request_;
  bool has_new_inputs_ = false;
};

} // namespace dcl::planner
