// The short launches that a compute stream holds back, so that it can replay them as one graph.
#pragma once

#include <unordered_map>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/trace/recorder.hpp"

namespace dcl::device {

/// A graph is kept for each sequence of kernels that keeps coming back. Launches whose sizes or
/// arguments differ from the last replay's are replaced in it, which takes a tenth as long as
/// queueing them would. So a loop whose argument counts the steps is replayed too.
class launch_batch {
public:
  /// The device `has_graphs`, and outlives the batch.
  explicit launch_batch(backend::device& on) : device_(on) {}

  void add(backend::kernel& launched, const backend::grid& over);
  [[nodiscard]] bool empty() const { return count_ == 0; }
  /// Whether it is full, or fills so slowly that the device would be left idle.
  [[nodiscard]] bool is_due() const;
  [[nodiscard]] std::span<const backend::held_launch> launches() const {
    return std::span(held_).first(count_);
  }

  /// A graph of the launches, or null if their sequence has not come often enough to pay for one.
  const backend::graph* as_graph();
  void clear();
  void forget_graphs() { known_.clear(); }

  /// Of the launches so far.
  [[nodiscard]] std::int64_t replayed() const { return replayed_; }

private:
  struct sequence {
    int sightings = 0;
    /// What the graph holds. They keep no memory alive.
    std::vector<backend::held_launch> launches{};
    std::unique_ptr<backend::graph> graph{};
  };

  /// Short loops of most lengths divide it, so that their batches are all alike.
  static constexpr std::size_t most_launches = 120;

  backend::device& device_;
  /// The first `count_` are in use. The others keep their room.
  std::vector<backend::held_launch> held_{most_launches};
  std::size_t count_ = 0;
  trace::instant began_ = 0;
  /// By a hash of their kernels.
  std::unordered_map<std::size_t, sequence> known_;
  std::int64_t replayed_ = 0;
};

} // namespace dcl::device
