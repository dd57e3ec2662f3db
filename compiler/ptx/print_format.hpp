// The format of a CUDA printf, as OpenCL's needs it.
#pragma once

#include "compiler/ptx/lifted.hpp"

namespace dcl::ptx {

struct print_format {
  std::string text;
  /// Of the values, which CUDA lays out one after another, each aligned to its size.
  std::vector<data_type> types;
};

/// Throws `fault`, at `print`, for a conversion that OpenCL lacks.
print_format translate_format(std::string_view format, const access& print);

} // namespace dcl::ptx
