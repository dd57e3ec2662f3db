// A source as the passes on IR take it.
#pragma once

#include <string>
#include <vector>

namespace dcl {

/// Preprocessed OpenCL C with no edits, or the translation of a CUDA source for any device.
struct plain_source {
  std::string text;
  /// As in `build_options`.
  std::vector<std::string> language_options{};
  /// If a translated kernel takes turns, the same with its control flow as written. Otherwise "".
  std::string direct_text{};
};

} // namespace dcl
