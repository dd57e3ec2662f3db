// A region as a plain set, to compare with brute force.
#pragma once

#include <set>

#include "runtime/planning/regions/blocks.hpp"

namespace dcl {

inline std::set<int64_t> members(const regions::region& elements) {
  std::set<int64_t> all;
  regions::for_each_run(blocks_of(elements), [&](span run) {
    for (int64_t i = run.begin; i < run.end; ++i) all.insert(all.end(), i);
  });
  return all;
}

inline bool has_slant(const regions::region& elements) {
  return std::ranges::any_of(elements.sections(), [](const regions::region::section& part) {
    return part.slanted || (part.pattern && has_slant(*part.pattern));
  });
}

} // namespace dcl
