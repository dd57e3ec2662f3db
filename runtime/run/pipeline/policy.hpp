// The interface of a decision that is made for each launch: which workers take it in what shares,
// and in what pieces they run it. A policy touches no stream.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"

namespace dcl::pipeline {

/// A pipeline asks its policies in the order in which they were added, so a later one sees what an
/// earlier one chose, and may refine it. Every rank makes the same calls.
class policy {
public:
  policy() = default;
  policy(const policy&) = delete;
  policy& operator=(const policy&) = delete;
  virtual ~policy() = default;

  /// Comes before the launch is planned, and may set its shares, or run the steps so far. Returning
  /// false leaves the launch out, which only a forecast can afford. `arguments` are as in
  /// `invocation`.
  virtual bool admit(planner::launch_request& /*request*/,
                     const std::vector<std::byte>& /*arguments*/) {
    return true;
  }
  /// Comes once the launch is planned. The first runner that is offered gets it, and `is_taken`
  /// says whether an earlier policy has offered one.
  virtual executor::launch_runner* runner_for(const planner::step& /*planned*/, bool /*is_taken*/) {
    return nullptr;
  }
  /// Comes once the launch's steps are in the pipeline.
  virtual void after_launch(const planner::launch_request& /*request*/,
                            const std::vector<std::byte>& /*arguments*/) {}
};

} // namespace dcl::pipeline
