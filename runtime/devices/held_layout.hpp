// Where a span of a buffer lies in a device's memory.
#pragma once

#include "core/edited_kernels.hpp"
#include "runtime/regions/span.hpp"

namespace dcl {

/// The bytes of the whole buffer that are left out before the span. Elements keep the alignment
/// that they would have in the whole buffer, for vector loads and for coalescing.
inline int64_t shift_for(span elements, std::size_t element_bytes) {
  return elements.begin * static_cast<int64_t>(element_bytes) / shift_alignment * shift_alignment;
}

inline int64_t bytes_to_hold(span elements, std::size_t element_bytes) {
  if (elements.empty()) return 0;
  return elements.end * static_cast<int64_t>(element_bytes) - shift_for(elements, element_bytes);
}

} // namespace dcl
