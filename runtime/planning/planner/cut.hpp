// A division of a launch's work-groups among workers.
#pragma once

#include <memory>

#include "runtime/planning/clauses/launch_facts.hpp"
#include "runtime/planning/planner/team.hpp"

namespace dcl::planner {

/// Groups round a part that are its neighbours', and that it runs too.
struct ghost_zone {
  /// In layers, along each dimension that is cut.
  int64_t depth = 0;
  /// A bit for each dimension along which it goes on past the launch's edge, as `for_each_box`
  /// says.
  unsigned wrapping = 0;
};

/// Parts have positions, in the order in which they lie in the launch. A part may be empty.
class cut {
public:
  struct slab {
    worker_id worker{};
    span groups;
    friend bool operator==(const slab&, const slab&) = default;
  };

  /// A grid with `ways[d]` parts along dimension d, one for each worker. It lists no parts, so it
  /// costs the same for any size of team. The workers of a node get a compact block of it.
  cut(std::shared_ptr<const team> workers, const geometry& sizes, triple ways)
      : cut(std::move(workers), sizes, ways, group_box::whole(sizes)) {}
  /// The same, where only the `active` groups count. The others go to the parts beside them.
  cut(std::shared_ptr<const team> workers, const geometry& sizes, triple ways,
      const group_box& active);
  /// Slabs along one dimension, in ascending order, each for a different worker. They may leave
  /// groups out. With a period, the cut is *cyclic*: the slabs come again after so many groups.
  cut(const geometry& sizes, int dimension, std::vector<slab> slabs, int64_t period = 0);
  static cut whole(const geometry& sizes, worker_id worker);
  [[nodiscard]] cut widened(ghost_zone by) const;

  [[nodiscard]] int positions() const;
  /// A few positions that stand for all, so that a choice costs the same for any size of team.
  [[nodiscard]] std::vector<int> samples() const;
  [[nodiscard]] worker_id worker_at(int position) const;
  /// A box round the parts from `first` up to `end`. For one part it is that part.
  [[nodiscard]] group_box cover(int first, int end) const;
  [[nodiscard]] group_box part_of(worker_id worker) const;
  /// A bit for each dimension that is cut.
  [[nodiscard]] unsigned dimensions() const;
  [[nodiscard]] bool is_cyclic() const { return whole_.cycle.period > 0; }
  /// Equal for equal cuts of one launch.
  [[nodiscard]] std::vector<int64_t> signature() const;
  /// Whether it is `other` with a deeper ghost zone.
  [[nodiscard]] bool is_wider_than(const cut& other) const;

private:
  [[nodiscard]] group_box own_cover(int first, int end) const;
  [[nodiscard]] int position_of(worker_id worker) const;
  [[nodiscard]] int64_t weights_signature() const { return workers_ ? workers_->signature() : 0; }

  std::shared_ptr<const team> workers_;
  group_box whole_;
  group_box active_;
  triple grain_{1, 1, 1};
  triple ways_{1, 1, 1};
  /// The parts along each dimension that one node has.
  triple block_{1, 1, 1};
  ghost_zone ghost_zone_;
  triple layer_{1, 1, 1};
  int slab_dimension_ = 0;
  std::vector<slab> slabs_;
};

/// Cuts fall on multiples of this many groups. Where the driver picks the local size, it must
/// divide the part, and an awkward count of items would leave it only tiny groups.
int64_t grain_of(const geometry& sizes, int dimension, int workers);

/// The groups in one layer of a ghost zone. Like a grain, it keeps a row's length convenient.
int64_t layer_of(const geometry& sizes, int dimension);

/// Every grid with one part for each worker, those that cut the later dimensions more coming first.
std::vector<triple> grids_of(int workers);
bool cuts_only(const triple& ways, const std::vector<int>& dimensions);

/// The grid over these dimensions whose parts are smallest, and then have the least surface.
triple ways_for(const geometry& sizes, const std::vector<int>& dimensions, int workers);

} // namespace dcl::planner
