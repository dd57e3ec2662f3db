// Some of a launch's accesses to one buffer, taken together.
#pragma once

#include <map>
#include <optional>

#include "runtime/planning/clauses/box_access.hpp"
#include "runtime/planning/clauses/footprint.hpp"

namespace dcl::planner {

/// The indices from buffers that inspecting has dropped.
struct stray_notes {
  /// The first of each access that has one.
  std::map<int, clauses::stray_index> by_access;
  /// As in `footprint`.
  int64_t least_dropped = 0;
};

/// A set is regular if range arithmetic gives its elements quickly for the whole launch. Then any
/// rank can work out any part's. Otherwise each worker inspects its own items, and tells the
/// others.
class access_set {
public:
  /// `accesses` index the meta-function's. At most `most_cells` are visited for each.
  access_set(std::shared_ptr<const clauses::launch_facts> launch, std::vector<int> accesses,
             int64_t most_cells);

  [[nodiscard]] bool is_regular() const { return is_regular_; }
  /// What the whole launch touches. For a set that is not regular, the whole buffer.
  [[nodiscard]] const regions::region& whole() const { return whole_; }
  /// Whether it is proven that parts of a cut along these dimensions share no element.
  [[nodiscard]] bool separates(unsigned dimensions) const {
    return (dimensions & ~separate_along_) == 0;
  }
  /// The box may wrap round the launch.
  [[nodiscard]] regions::region of(const group_box& groups) const;
  [[nodiscard]] regions::region inspect(const group_box& groups,
                                        const clauses::index_buffers& indices,
                                        stray_notes& strays) const;

  /// Of the buffer.
  [[nodiscard]] const shape& extents() const { return launch_->shapes[first_access().parameter]; }
  [[nodiscard]] const std::vector<int>& accesses() const { return accesses_; }
  [[nodiscard]] const clauses::access& first_access() const {
    return launch_->function->accesses[accesses_.front()];
  }

private:
  std::shared_ptr<const clauses::launch_facts> launch_;
  std::vector<int> accesses_;
  /// For each access that touches anything, if all of those are boxes.
  std::optional<std::vector<clauses::box_access>> boxes_{std::in_place};
  regions::region whole_;
  bool is_regular_ = true;
  unsigned separate_along_ = ~0U;
};

} // namespace dcl::planner
