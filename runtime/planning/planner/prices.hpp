// What moving data between workers costs, against computing.
#pragma once

#include "runtime/planning/planner/team.hpp"

namespace dcl::planner {

/// In operations of a kernel. They are constants, so that every choice is repeatable.
struct transfer_prices {
  double byte;
  double message;
};

inline transfer_prices prices_for(const team& workers) {
  return workers.layout().has_gpus ? transfer_prices{256, 1 << 25} : transfer_prices{4, 1 << 14};
}

} // namespace dcl::planner
