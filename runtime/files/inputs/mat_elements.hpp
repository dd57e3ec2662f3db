// The checks of a version 5 MAT-file that matio leaves out: it reads past the end of a short file,
// and does not compare the checksum of a compressed variable.
#pragma once

#include <vector>

#include "runtime/files/inputs/stamped_file.hpp"

namespace dcl::inputs {

/// The bytes of one variable, after its tag.
struct mat_element {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  bool is_compressed = false;
};

/// In the order of the file. Throws input_error if it is cut short.
std::vector<mat_element> mat_elements_of(const stamped_file& file);
/// Whether a compressed element inflates to its checksum, or with none to the size that it states.
bool is_intact(const stamped_file& file, const mat_element& element);

} // namespace dcl::inputs
