// The job options that say what `load` reads.
#pragma once

#include <string>
#include <vector>

namespace dcl::inputs {

struct input_options {
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> files;
  /// The NAME of each file that is raw, whatever it looks like.
  std::vector<std::string> raw;
  /// Each is ORDER or NAME=ORDER.
  std::vector<std::string> matlab_orders;
};

} // namespace dcl::inputs
