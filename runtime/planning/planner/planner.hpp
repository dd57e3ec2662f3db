// The planner, which turns a job's statements into one rank's steps. It touches no device, file or
// network, so any process can be any rank of a job of any size.
#pragma once

#include "runtime/planning/clauses/argument_classes.hpp"
#include "runtime/planning/planner/inspection.hpp"
#include "runtime/planning/planner/job_state.hpp"
#include "runtime/planning/planner/memory.hpp"

namespace dcl::planner {

/// Every rank makes the same calls in the same order, and runs the steps in the order it gets them.
class planner {
public:
  /// `local` are this rank's workers. `others` outlives the planner.
  planner(std::shared_ptr<const team> workers, std::vector<worker_id> local, inspection& others);

  buffer_id add_buffer(shape extents, std::size_t element_bytes);
  kernel_id add_kernel(kernel_facts kernel);
  /// For the launches from now on. Until it is called, there are no ghost zones and no tiles.
  void set_halos(const halo_settings& halos) { job_.halos = halos; }

  /// The steps last until the next call. A launch that was seen before with its buffers held in the
  /// same way is replayed, with no region arithmetic and no allocation. A remainder that cannot
  /// be cut as it asks gets no steps. Throws run_error if the launch is sure to leave its buffers.
  const std::vector<std::shared_ptr<const step>>& launch(const launch_request& request);

  /// A step to run before `add_source`, if the buffer has too many sources, or null.
  std::shared_ptr<const step> settle_sources(buffer_id buffer);
  /// These elements now have the values of a source, which workers read as they need them.
  source_slot add_source(buffer_id buffer, const regions::region& elements);
  /// A step in which these workers read their elements from the source, and become their owners.
  std::shared_ptr<const step> settle_at(buffer_id buffer,
                                        const std::shared_ptr<const distribution>& holders);
  /// Workers that have read a source's elements become their owners, with nothing moved. Returns
  /// false, and changes nothing, if more than `most_left` would still come from the source.
  bool settle_copies(buffer_id buffer, source_slot slot, int64_t most_left);
  /// A step in which the owners of these elements, and the workers with copies, read new values
  /// from `slot`. Who holds what stays as it is.
  std::shared_ptr<const step> overwrite(buffer_id buffer, const regions::region& elements,
                                        source_slot slot);
  /// The buffer is now as another planner of the same workers has left it.
  void adopt(buffer_id buffer, const ownership& held);
  /// Launches may follow these too.
  void add_grids(const std::set<triple>& grids) { job_.grids.insert(grids.begin(), grids.end()); }
  /// The buffer is all zero again, and its memory is given up.
  void discard(buffer_id buffer);

  /// Over all workers, each element is in exactly one share. `held` may be from an earlier step.
  struct share {
    regions::region on_device;
    std::vector<source_read> from_sources;
    regions::region zeros;
  };
  [[nodiscard]] share share_of(worker_id worker, buffer_id buffer, const ownership& held,
                               const regions::region& elements) const;

  [[nodiscard]] const job_state& state() const { return job_; }
  /// How many launches were planned, and not replayed.
  [[nodiscard]] int64_t launches_planned() const { return launches_planned_; }

private:
  /// Of one kernel's meta-function, and of its sure accesses.
  struct kernel_classes {
    clauses::argument_classes declared;
    clauses::argument_classes sure;
  };

  const std::string& check_sure_accesses(const launch_request& request);
  /// Null if there is none. It leaves the launch's key in `key_`.
  const transition* known_transition(const launch_request& request, const std::string& race);
  const transition& transition_for(const launch_request& request, const std::string& race);
  transition plan(const launch_request& request, const std::string& race, bool& can_replay);

  job_state job_;
  inspection& others_;
  planner_memory memory_;
  std::vector<kernel_classes> classes_;
  /// What `check_sure_accesses` has given. Its keys may change on each launch that is replayed.
  planner_memory::table<std::string> races_;
  memory_key key_;
  transition unrepeatable_;
  int64_t launches_planned_ = 0;
};

} // namespace dcl::planner
