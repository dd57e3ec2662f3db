// A division of a launch's work-groups among workers.
#pragma once

#include <memory>

#include "runtime/meta/launch_facts.hpp"
#include "runtime/planner/team.hpp"

namespace dcl {

/// Parts have positions, in the order in which they lie in the launch. A part may be empty.
class cut {
public:
  struct slab {
    worker_id worker{};
    span groups;
  };

  /// A grid with `ways[d]` parts along dimension d, one for each worker. It lists no parts, so it
  /// costs the same for any size of team.
  cut(std::shared_ptr<const team> workers, const geometry& sizes, triple ways);
  /// Slabs along one dimension, in ascending order, each for a different worker.
  cut(const geometry& sizes, int dimension, std::vector<slab> slabs);
  static cut whole(const geometry& sizes, worker_id worker);

  [[nodiscard]] int positions() const;
  [[nodiscard]] worker_id worker_at(int position) const;
  /// A box round the parts from `first` up to `end`. For one part it is that part.
  [[nodiscard]] group_box cover(int first, int end) const;
  [[nodiscard]] group_box part_of(worker_id worker) const;
  /// A bit for each dimension that is cut.
  [[nodiscard]] unsigned dimensions() const;
  /// Equal for equal cuts of one launch.
  [[nodiscard]] std::vector<int64_t> signature() const;

private:
  std::shared_ptr<const team> workers_;
  group_box whole_;
  triple grain_{1, 1, 1};
  triple ways_{1, 1, 1};
  int slab_dimension_ = 0;
  std::vector<slab> slabs_;
};

/// Cuts fall on multiples of this many groups. Where the driver picks the local size, it must
/// divide the part, and an awkward count of items would leave it only tiny groups.
int64_t grain_of(const geometry& sizes, int dimension, int workers);

/// The grid over these dimensions whose parts are smallest, and then have the least surface.
triple ways_for(const geometry& sizes, const std::vector<int>& dimensions, int workers);

} // namespace dcl
