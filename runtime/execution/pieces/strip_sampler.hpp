// A runner that runs each part in a few strips, to see how its time is spread along the cut.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/balance/cost_profile.hpp"

namespace dcl::pieces {

class strip_sampler final : public executor::launch_runner {
public:
  void run(const executor::worker_list& workers, const executor::invocation& current) override;

  /// By kernel and local id. Each part goes from 0 to 1.
  std::map<std::pair<kernel_id, std::size_t>, std::vector<balance::cost_stretch>> shapes;
};

} // namespace dcl::pieces
