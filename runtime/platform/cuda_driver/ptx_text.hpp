// The edits that let CUDA load the PTX of NVIDIA's OpenCL compiler. None touches arithmetic on
// reals, so a kernel keeps the bits that it has under OpenCL.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace dcl::cuda_driver {

struct entry_parameter {
  std::size_t bytes = 0;
  /// For a local array, the alignment of its elements. Otherwise 0.
  std::size_t local_alignment = 0;
};

struct loadable_ptx {
  std::string text;
  /// By the name of each kernel.
  std::map<std::string, std::vector<entry_parameter>> entries;
  /// Whether the text differs with the number of a launch's dimensions.
  bool reads_dimensions = false;
};

/// The text is for launches with no offset, and with that many dimensions. A local array's
/// parameter takes an address in shared memory, and a `constant` pointer a global address.
/// PTX that needs none of this comes back as it is. Throws input_error for what cannot be carried.
loadable_ptx for_cuda(const std::string& ptx, int dimensions);

} // namespace dcl::cuda_driver
