// A runner that runs each part in a few strips, to see how its time is spread along the cut.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/balance/cost_profile.hpp"

namespace dcl {

class strip_sampler final : public launch_runner {
public:
  void run(const worker_list& workers, const invocation& current) override;

  /// By kernel and local id. Each part goes from 0 to 1.
  std::map<std::pair<kernel_id, std::size_t>, std::vector<cost_stretch>> shapes;
};

} // namespace dcl
