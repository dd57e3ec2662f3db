// The unit in which dcl's own kernels move elements whose type they do not know.
#pragma once

#include <numeric>

#include "core/scalars.hpp"

namespace dcl::backend {

/// The widest unsigned integer that divides an element.
inline scalar word_for(std::size_t element_bytes) {
  switch (std::gcd(element_bytes, std::size_t{8})) {
    case 8: return scalar::u64;
    case 4: return scalar::u32;
    case 2: return scalar::u16;
    default: return scalar::u8;
  }
}

} // namespace dcl::backend
