// Runs each part in a few strips, to see how its time is spread along the cut.
#pragma once

#include "runtime/balance/cost_profile.hpp"
#include "runtime/executor/part_runner.hpp"

namespace dcl {

class strip_sampler final : public part_runner {
public:
  void run(const std::vector<std::unique_ptr<worker>>& workers, const command& current) override;

  /// By kernel and place. Each part goes from 0 to 1.
  std::map<std::pair<kernel_id, std::size_t>, std::vector<cost_stretch>> shapes;
};

} // namespace dcl
