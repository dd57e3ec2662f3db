// The workers of a job, with the weights by which a launch is shared among them.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/ids.hpp"

namespace dcl::planner {

struct team_layout {
  /// Workers are numbered node by node. 1 unless every node has as many.
  int workers_on_node = 1;
  bool has_gpus = false;
  /// Whether the weights come from measured times, so that data should move to honour them.
  bool is_measured = false;
  /// Whether no policy may change the weights, since the bits or the memory depend on them.
  bool is_fixed = false;
};

/// An even cut gives each worker a part in proportion to its weight. Some, but not all, may be 0.
class team {
public:
  explicit team(const std::vector<int64_t>& weights, team_layout layout = {}) : layout_(layout) {
    signature_ += layout.is_measured ? 1 : 0;
    for (const int64_t weight : weights) {
      weight_before_.push_back(weight_before_.back() + weight);
      is_uniform_ = is_uniform_ && weight == weights.front();
      signature_ = (signature_ + static_cast<std::uint64_t>(weight)) * 0x9E3779B97F4A7C15;
      signature_ ^= signature_ >> 29U;
    }
    has_all_workers_ = std::ranges::count(weights, 0) == 0;
    if (std::ranges::count(weights, 0) + 1 == size())
      only_worker_ =
          worker_id{static_cast<int>(std::ranges::max_element(weights) - weights.begin())};
  }

  [[nodiscard]] const team_layout& layout() const { return layout_; }
  /// Whether all weights are equal.
  [[nodiscard]] bool is_uniform() const { return is_uniform_; }
  /// Whether no weight is 0.
  [[nodiscard]] bool has_all_workers() const { return has_all_workers_; }
  /// A hash of the weights.
  [[nodiscard]] int64_t signature() const { return static_cast<int64_t>(signature_); }
  /// The one that has all the weight.
  [[nodiscard]] std::optional<worker_id> only_worker() const { return only_worker_; }
  [[nodiscard]] int size() const { return static_cast<int>(weight_before_.size()) - 1; }
  /// Of the workers from `first` up to `end`.
  [[nodiscard]] int64_t weight(int first, int end) const {
    return weight_before_[end] - weight_before_[first];
  }
  [[nodiscard]] double fraction_of(worker_id worker) const {
    const auto index = static_cast<int>(worker);
    return static_cast<double>(weight(index, index + 1)) / static_cast<double>(weight(0, size()));
  }

private:
  team_layout layout_;
  bool is_uniform_ = true;
  bool has_all_workers_ = true;
  std::uint64_t signature_ = 1;
  std::optional<worker_id> only_worker_;
  std::vector<int64_t> weight_before_{0};
};

} // namespace dcl::planner
