// The autotuner of `dcl tune`, which tunes a job's launches as it comes to them.
#pragma once

#include <set>

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/timings/history.hpp"
#include "runtime/studies/tune/search.hpp"

namespace dcl::tune {

class tuner final : public executor::launch_runner {
public:
  /// Winners go into `known` as they are found, and `say` gets a line about each.
  tuner(const job_description& job, timings::history& known, double seconds,
        std::function<void(const std::string&)> say);

  /// Has enough when going on would find nothing more, or the time is up.
  void run(const executor::worker_list& workers, const executor::invocation& current) override;

  /// Says which kernels were never reached, and returns the winners.
  timings::history conclude();

private:
  /// Comes before the launch itself, and leaves its buffers as they were.
  void study(executor::worker& on, const executor::invocation& current);
  /// Returns how long the launch is expected to take.
  double tune(executor::worker& on, const executor::invocation& current);
  search_result search(executor::worker& on, const executor::invocation& current,
                       trace::instant deadline, const std::string& subject);

  const job_description& job_;
  timings::history& known_;
  timings::history found_;
  std::function<void(const std::string&)> say_;
  trace::instant deadline_;
  trace::instant last_news_ = 0;
  /// By kernel, the size classes that have been dealt with.
  std::map<std::string, std::set<int>> seen_;
};

} // namespace dcl::tune
