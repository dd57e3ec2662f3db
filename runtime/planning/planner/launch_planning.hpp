// The work of planning a launch that has not been seen in this state before.
#pragma once

#include "runtime/planning/planner/elimination.hpp"
#include "runtime/planning/planner/step_writer.hpp"
#include "runtime/planning/planner/sure_launch.hpp"
#include "runtime/planning/planner/uses.hpp"

namespace dcl::planner {

class launch_planning {
public:
  /// `race` is what keeps the launch whole, or "".
  launch_planning(job_state& job, planner_memory& memory, inspection& others,
                  const launch_request& request, const std::string& race);

  /// The steps, the launch last. The job's ownership becomes that after it. There are none if two
  /// parts of a remainder would write one element, or if there are `better_groups`.
  std::vector<std::shared_ptr<const step>> run();
  /// Set if its work-groups straddle two workers' data, and make no difference to the kernel. These
  /// sizes let a part end at any work-item, and so need no exchange.
  [[nodiscard]] const std::optional<geometry>& better_groups() const { return better_groups_; }
  /// Not if planning ran steps of its own, on which the result relies, or is trying out a grid.
  [[nodiscard]] bool can_replay() const { return can_replay_ && !analysis_.has_new_inputs(); }
  /// What the launch that has been planned asks of the buffer's writers.
  [[nodiscard]] std::optional<demand> demand_on(buffer_id buffer) const;
  /// 0 unless the launch is a pass of an elimination of this buffer.
  [[nodiscard]] int64_t block_of(buffer_id buffer) const {
    return eliminated_ && eliminated_->buffer == buffer ? eliminated_->block : 0;
  }

private:
  using distribution_ptr = std::shared_ptr<distribution>;

  std::shared_ptr<const step> run_alone(std::vector<buffer_use> uses, worker_id only);
  void check_indices_alone(const std::vector<buffer_use>& uses, worker_id only);
  clauses::value_bounds values_in(buffer_id buffer, worker_id only);
  [[nodiscard]] bool is_tiled(const std::vector<buffer_use>& uses) const;
  [[nodiscard]] bool is_divisible() const;
  [[nodiscard]] std::optional<int64_t> least_harmless_index(const clauses::access& touched) const;
  void skip_idle_groups(step& written) const;
  void describe(step& written, std::vector<buffer_use> uses) const;
  std::optional<cut> new_grid(const std::vector<buffer_use>& uses);
  std::optional<cut> cut_of_elimination(const std::vector<buffer_use>& uses);
  [[nodiscard]] std::optional<geometry> groups_for_blocks() const;
  [[nodiscard]] std::optional<geometry> groups_that_follow(const std::vector<buffer_use>& uses,
                                                           const cut& parts) const;
  /// It may change the uses, so that their stores are merged.
  cut choose_cut(std::vector<buffer_use>& uses, std::string& uncut_reason);
  /// The same for this launch by itself. There is none if the uses must first be narrowed further.
  std::optional<cut> best_cut(std::vector<buffer_use>& uses, std::string& uncut_reason);
  void note_demands(const std::vector<buffer_use>& uses, const cut& parts);
  /// The uses, with those merged in which parts write the same elements. Empty if one cannot be.
  std::optional<std::vector<buffer_use>> merged_where_needed(std::vector<buffer_use> uses,
                                                             const cut& parts);
  bool merging_pays(const std::vector<buffer_use>& uses, const std::vector<buffer_use>& merged,
                    const cut& parts, worker_id alone);
  std::optional<int64_t> element_written_twice(const buffer_use& use, const cut& parts);
  std::string collision_in(const std::vector<buffer_use>& uses, const cut& parts);
  /// `wide` is `parts` with their ghost zones.
  std::vector<guarded_pointer> guards_for(worker_id worker, const std::vector<buffer_use>& uses,
                                          const cut& parts, const cut& wide);

  // launch_inspection.cpp
  std::string indexed_race_in(const std::vector<buffer_use>& uses, const cut& parts);
  /// `to_all` asks for one that every rank knows in full, as ownership needs.
  distribution_ptr distribution_of(const std::shared_ptr<const access_set>& set, const cut& parts,
                                   bool to_all = false);
  distribution_ptr inspect(const access_set& set, const cut& parts, bool to_all);
  /// Forgets the indices that were read for another cut.
  void start_reading(const cut& parts);
  void read_indices(const cut& parts, int levels);
  /// Returns whether slices have narrowed what is read of any of them. The clauses that look them
  /// up are then loose, and would fetch far more.
  bool read_slice_indices(const cut& parts, const std::vector<int>& parameters);
  /// Gives each worker of the rank its part of `needs`, on its device and on the host.
  void fetch(int parameter, const distribution_ptr& needs, std::vector<fetched_indices>& into);

  job_state& job_;
  planner_memory& memory_;
  inspection& others_;
  const launch_request& request_;
  const std::string& race_;
  launch_analysis analysis_;
  /// Empty if nothing is sure, or the values are not real.
  std::optional<sure_launch> sure_;

  /// For each worker of the rank, what has been read for one cut, and to what depth of indirection.
  std::vector<fetched_indices> indices_;
  std::vector<fetched_indices> slice_indices_;
  /// The index buffers whose own indices are being read.
  std::set<int> awaited_;
  std::vector<int64_t> indices_cut_;
  int index_levels_ = 0;
  /// Set if the launch runs whole, and draws others to it.
  std::optional<demand> alone_;
  std::map<buffer_id, demand> demands_;
  std::optional<dealt_matrix> eliminated_;
  std::optional<geometry> better_groups_;
  bool can_replay_ = true;
};

} // namespace dcl::planner
