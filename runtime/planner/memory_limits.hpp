// What one worker may hold.
#pragma once

#include "runtime/regions/arithmetic.hpp"

namespace dcl {

/// In bytes.
struct memory_limits {
  int64_t one_buffer = 0;
  int64_t all_buffers = 0;
};

} // namespace dcl
