#include "core/shape.hpp"

#include <fmt/ranges.h>

namespace dcl {

int64_t volume(const shape& extents, std::size_t from) {
  int64_t all = 1;
  for (std::size_t d = from; d < extents.size(); ++d) all *= extents[d];
  return all;
}

shape indices_of(int64_t element, const shape& extents) {
  shape indices(extents.size());
  for (std::size_t d = extents.size(); d-- > 0; element /= extents[d])
    indices[d] = element % extents[d];
  return indices;
}

std::string bracketed(const shape& values) { return fmt::format("[{}]", fmt::join(values, ", ")); }

} // namespace dcl
