// The types of buffer elements and kernel arguments, laid out as the device sees them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dcl/plan/numbers.hpp"

namespace dcl {

struct field;

/// A scalar, a vector, or, when it has fields, a struct.
struct type {
  std::string name;
  /// With padding: a float3 takes 16 bytes.
  std::size_t bytes = 0;
  scalar component = scalar::u8;
  int lanes = 1;
  std::vector<field> fields;
};

struct field {
  std::string name;
  std::size_t offset = 0;
  type of;
  /// Empty unless the field is an array.
  std::vector<std::size_t> extents;
};

/// `scalar_type(scalar::f32)` is float, and `scalar_type(scalar::f32, 4)` is float4.
type scalar_type(scalar component, int lanes = 1);

} // namespace dcl
