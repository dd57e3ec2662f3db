// Runs a launch in slabs, and stops it on all ranks if idle workers should take over some of it.
#pragma once

#include "runtime/balance/cost_profile.hpp"
#include "runtime/balance/redeal.hpp"
#include "runtime/executor/part_runner.hpp"

namespace dcl {

/// One launch is `begin` and then a `run` for each deal, on every rank. Ranks keep one sum of their
/// progress under way, and go on computing while it travels.
class watched_launch final : public part_runner {
public:
  /// A restless one stops whatever the gain.
  watched_launch(network& ranks, bool is_restless) : ranks_(ranks), is_restless_(is_restless) {}

  void begin(int dimension);
  void run(const std::vector<std::unique_ptr<worker>>& workers, const command& current) override;

  /// The same on every rank. If not, the launch has ended.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  /// By place, after a stop.
  [[nodiscard]] const std::vector<leftover>& left() const { return left_; }
  /// By place, what the launch has cost so far.
  [[nodiscard]] const std::vector<std::vector<cost_stretch>>& costs() const { return costs_; }

private:
  struct watched_part;

  void advance(watched_part& part, const geometry& sizes);
  void end_slab(watched_part& part, const geometry& sizes);
  [[nodiscard]] bool is_worth_stopping(const std::array<int64_t, 4>& sums) const;

  network& ranks_;
  bool is_restless_;
  int dimension_ = 0;
  int deals_ = 0;
  bool has_stopped_ = false;
  std::vector<leftover> left_;
  std::vector<std::vector<cost_stretch>> costs_;
  /// By place.
  std::vector<double> seconds_;
};

} // namespace dcl
