// A runner that runs a launch in slabs, and stops it on all ranks if idle workers should take over
// some of it.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/balance/cost_profile.hpp"
#include "runtime/models/balance/redeal.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::pieces {

/// One launch is `begin` and then a `run` for each deal, on every rank. Ranks keep one sum of their
/// progress under way, and go on computing while it travels.
class watched_launch final : public executor::launch_runner {
public:
  /// With `always_moves`, it stops however little that gains.
  watched_launch(comm::network& ranks, bool always_moves)
      : ranks_(ranks), always_moves_(always_moves) {}

  void begin(int dimension);
  void run(const executor::worker_list& workers, const executor::invocation& current) override;

  /// The same on every rank. If not, the launch has ended.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  /// By local id, after a stop.
  [[nodiscard]] const std::vector<balance::leftover>& left() const { return left_; }
  /// By local id, what the launch has cost so far.
  [[nodiscard]] const std::vector<std::vector<balance::cost_stretch>>& costs() const {
    return costs_;
  }

private:
  struct watched_part;

  void advance(watched_part& part, const geometry& sizes);
  void end_slab(watched_part& part, const geometry& sizes);
  [[nodiscard]] bool is_worth_stopping(const std::array<int64_t, 4>& sums) const;

  comm::network& ranks_;
  bool always_moves_;
  int dimension_ = 0;
  int deals_ = 0;
  bool has_stopped_ = false;
  std::vector<balance::leftover> left_;
  std::vector<std::vector<balance::cost_stretch>> costs_;
  /// By local id.
  std::vector<double> seconds_;
};

} // namespace dcl::pieces
