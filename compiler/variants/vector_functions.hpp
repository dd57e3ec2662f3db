// Which of OpenCL's built-in functions may be given a vector of work-items.
#pragma once

#include <cstdint>
#include <string>

namespace dcl::variants {

enum class vector_form : std::uint8_t {
  none,
  /// It gives each lane what the scalar function would.
  same,
  /// The same, but a scalar's truth is 1 and a vector's is -1.
  relation,
  /// It may round differently.
  approximate
};

vector_form vector_form_of(const std::string& function);

/// "convert_int8_sat" for "convert_int4_sat", and "uint8" for "uint". Others stay as they are.
std::string function_of_width(const std::string& function, int width);
std::string type_of_width(const std::string& type, int width);

} // namespace dcl::variants
