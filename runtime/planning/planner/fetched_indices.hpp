// What a worker has fetched of a launch's index buffers.
#pragma once

#include <map>

#include "runtime/planning/clauses/launch_facts.hpp"
#include "runtime/planning/regions/region.hpp"

namespace dcl::planner {

struct fetched_indices {
  clauses::index_buffers contents;
  /// By parameter.
  std::map<int, regions::region> elements;
};

} // namespace dcl::planner
