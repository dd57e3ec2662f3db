// The sizes, arguments and shapes of one launch, which are all that its meta-function sees.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/geometry.hpp"
#include "core/shape.hpp"
#include "runtime/planning/clauses/meta_function.hpp"
#include "runtime/planning/regions/region.hpp"

namespace dcl::clauses {

struct launch_facts {
  std::shared_ptr<const meta_function> function;
  geometry sizes;
  /// For each entry of the function's `arguments`.
  std::vector<number> arguments;
  /// For each parameter, the shape of the buffer that is passed.
  std::vector<shape> shapes;
};

/// What index buffers usually hold where there is no element to name.
constexpr int64_t padding_index = -1;

/// The part of an index buffer that a worker's items read.
struct index_contents {
  scalar type = scalar::i32;
  span held;
  std::vector<std::byte> bytes;
};

/// By parameter.
using index_buffers = std::map<int, index_contents>;

} // namespace dcl::clauses
