// Where a loop wants a buffer. Some launches have no choice of cut: one runs whole, and another
// strides through the buffer by the size of its grid. The launches that write the buffer then go
// where those read it, or it would move in every pass.
#pragma once

#include "runtime/planning/planner/distribution.hpp"

namespace dcl::planner {

struct demand {
  /// A launch that has itself been drawn to a worker may draw others, but not in an endless chain.
  static constexpr int longest_chain = 4;

  /// Null for a launch that runs whole.
  std::shared_ptr<const distribution> dealt_out{};
  /// The worker that such a launch runs on, and what it reads.
  worker_id alone{};
  regions::region read{};
  /// The kernel that has no choice, and how many launches lie between it and this demand.
  kernel_id origin{};
  int distance = 0;
};

/// The demands on one buffer over time, which is counted in changes to the buffer.
class demand_record {
public:
  /// A demand lapses if the buffer changes more often than this before it comes again.
  static constexpr int64_t most_changes = 8;

  void note(const demand& made, int64_t version) {
    if (last_ && version - version_ <= most_changes && made.distance > last_->distance) return;
    if (version != version_) changes_in_pass_ = last_ ? version - version_ : INT64_MAX;
    last_ = made;
    version_ = version;
  }

  /// Null unless one has come in the last two passes of a loop that changes the buffer.
  [[nodiscard]] const demand* standing(int64_t version) const {
    // A cyclic cut costs the writers little, and so is not worth waiting a pass for.
    const bool recurs = last_ && (last_->dealt_out || changes_in_pass_ <= most_changes);
    return recurs && version - version_ <= most_changes ? &*last_ : nullptr;
  }

private:
  std::optional<demand> last_;
  int64_t version_ = 0;
  int64_t changes_in_pass_ = INT64_MAX;
};

} // namespace dcl::planner
