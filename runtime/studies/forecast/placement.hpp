// Where a job's ranks would be on a machine, and what each would have of its device.
#pragma once

#include "runtime/planning/planner/capacity.hpp"
#include "runtime/studies/forecast/machine.hpp"

namespace dcl::forecast {

/// Each rank drives one device, or a share of one. Ranks fill a node before the next.
class placement {
public:
  enum class nodes_used : std::uint8_t {
    as_linked, ///< A machine with no link between nodes is one node, which all ranks share.
    as_needed
  };

  /// With no machine, each rank has a device of any size to itself. `on` outlives this.
  placement(const std::optional<machine>& on, int ranks, nodes_used nodes = nodes_used::as_linked);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int ranks_per_node() const { return per_node_; }
  [[nodiscard]] int node_of(int rank) const { return rank / per_node_; }
  [[nodiscard]] int nodes() const { return node_of(ranks_ - 1) + 1; }
  [[nodiscard]] int ranks_on(int node) const {
    return std::min(per_node_, ranks_ - node * per_node_);
  }

  [[nodiscard]] planner::memory_limits limits_of(int rank) const;
  /// The devices that a rank of a full node has: 1, or a fraction.
  [[nodiscard]] double share() const;
  /// Such a rank's speed, where a whole device that is fully busy has 1.
  [[nodiscard]] double speed() const;

private:
  const machine* on_;
  int ranks_;
  int per_node_;
};

/// The ranks that a forecast plans, and which of them stands for each of the others.
class rank_sample {
public:
  /// Without `all`: the job's ends, two ranks between, and the ends and middle of one node.
  rank_sample(const placement& placed, bool all);

  [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }
  [[nodiscard]] bool is_all() const { return std::ssize(ranks_) == total_; }
  /// An index into `ranks`. The job's first and last rank stand only for themselves.
  [[nodiscard]] std::size_t stand_in_for(int rank) const;
  /// How many ranks one of `ranks` stands for.
  [[nodiscard]] double weight(std::size_t index) const { return weights_[index]; }

private:
  int total_;
  std::vector<int> ranks_;
  std::vector<double> weights_;
};

} // namespace dcl::forecast
