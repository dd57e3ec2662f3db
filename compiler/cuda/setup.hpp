// What compiling a .cu file needs from outside the compiler.
#pragma once

#include <filesystem>

namespace dcl::cuda {

struct setup {
  /// Where compiler/cuda/include is installed.
  std::filesystem::path headers;
  /// A folder in which to keep nvcc's results, or empty.
  std::filesystem::path cache;
};

} // namespace dcl::cuda
