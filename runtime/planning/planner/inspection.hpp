// What the planner needs from outside, for accesses that are not regular.
#pragma once

#include "runtime/planning/clauses/index_bounds.hpp"
#include "runtime/planning/planner/step.hpp"

namespace dcl::planner {

/// Every rank's planner makes the same calls in the same order, on the thread that plans.
class inspection {
public:
  struct index_list {
    worker_id from{};
    worker_id to{};
    regions::region elements;
  };

  inspection() = default;
  inspection(const inspection&) = delete;
  inspection& operator=(const inspection&) = delete;
  virtual ~inspection() = default;

  /// Not in a forecast, whose buffers and arguments may hold stand-ins, which prove no fault.
  [[nodiscard]] virtual bool has_real_values() const { return false; }
  /// Runs every step planned so far and then `bring`, and gives the values of `wanted`, which has
  /// one region for each worker of the rank.
  virtual std::vector<clauses::index_contents> read_indices(
      const std::shared_ptr<const step>& bring, buffer_id buffer,
      const std::vector<regions::region>& wanted) = 0;
  /// For a job with one worker: runs every step planned so far and then `bring`, and gives the
  /// least and greatest value in a buffer.
  virtual clauses::value_bounds extremes(const std::shared_ptr<const step>& bring,
                                         buffer_id buffer) = 0;
  /// Returns the lists that are addressed to this rank's workers.
  virtual std::vector<index_list> deliver(const std::vector<index_list>& lists) = 0;
  /// Returns every rank's lists, whoever they are addressed to.
  virtual std::vector<index_list> publish(const std::vector<index_list>& lists) = 0;
  /// The one call that a rank makes by itself. The warning reaches the others with the next
  /// lists.
  virtual void warn(spec_location where, const std::string& text) = 0;
};

} // namespace dcl::planner
