// A region as the boxes that a file library reads and writes.
#pragma once

#include <functional>

#include "core/shape.hpp"
#include "runtime/planning/regions/blocks.hpp"

namespace dcl::io {

struct box {
  shape start;
  shape extents;
};

/// The boxes' elements, one box after another, are the blocks' in ascending order.
void for_each_box(const std::vector<regions::block>& blocks, const shape& array,
                  const std::function<void(const box&)>& visit);

} // namespace dcl::io
