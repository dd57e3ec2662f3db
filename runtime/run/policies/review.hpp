// The one place where a run stops to measure itself: it drains the pipeline, gathers every worker's
// kernel times, and gives the policies that asked a window of them to decide on.
#pragma once

#include "runtime/execution/executor/executor.hpp"
#include "runtime/models/dispatch/dispatcher.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/run/pipeline/pipeline.hpp"

namespace dcl::policies {

/// What the job has done since a policy's last review. It is the same on every rank.
struct review_window {
  enum class occasion : std::uint8_t {
    opening, ///< Before the first launch, so the window is empty.
    due,
    closing ///< After the last launch has ended.
  };
  using work = dispatch::dispatcher::window::work;

  occasion is = occasion::opening;
  /// Of the slowest rank, without its `idle_seconds`.
  double seconds = 0;
  /// By kernel, and then by worker. The kernels that copy slices each have the work of all.
  std::vector<std::vector<work>> done{};
  /// By worker. It includes the runtime's own kernels.
  std::vector<double> busy_seconds{};
  /// By rank, what the policy's `own_figures` gave.
  std::vector<std::string> figures{};
};

/// A policy that follows measured times. It decides only in `review`, and only from the window, so
/// that all ranks decide alike.
class adaptive_policy : public pipeline::policy {
public:
  /// It must become true on every rank at the same launch.
  [[nodiscard]] virtual bool is_review_due() const = 0;
  /// What only this rank knows, and the review needs. The devices are idle.
  virtual std::string own_figures() = 0;
  virtual void review(const review_window& ended) = 0;
};

/// It comes first among a pipeline's policies.
class reviewer final : public pipeline::policy {
public:
  /// All three outlive it.
  reviewer(comm::network& ranks, executor::executor& devices, pipeline::pipeline& steps)
      : ranks_(ranks), devices_(devices), steps_(steps) {}

  /// The policy outlives the last review.
  void add(adaptive_policy& added) { members_.push_back({&added}); }
  /// Gives every policy its window, whether or not that is due.
  void review_all(review_window::occasion is);
  bool admit(planner::launch_request& request, const std::vector<std::byte>& arguments) override;

private:
  struct member {
    adaptive_policy* policy;
    review_window window{};
    bool is_due = false;
  };

  struct measurements;

  [[nodiscard]] measurements own_measurements();
  /// Adds one rank's to every member's window.
  void add_to_windows(const measurements& of_rank);
  void review_due(review_window::occasion is);

  comm::network& ranks_;
  executor::executor& devices_;
  pipeline::pipeline& steps_;
  std::vector<member> members_;
  /// These three are as they were at the last review.
  std::vector<trace::kernel_totals> totals_;
  trace::instant began_ = trace::clock_now();
  double idle_seconds_ = 0;
};

} // namespace dcl::policies
