// The turns that a node's processes take to build one text, so that a driver compiles it once and
// the others find it in the driver's cache.
#pragma once

#include <string>

namespace dcl::opencl {

/// Making one waits while another process builds that text for the first time. Later builds wait
/// for nothing, and so run side by side. It lasts for the build.
class build_turn {
public:
  explicit build_turn(const std::string& text);
  build_turn(const build_turn&) = delete;
  build_turn& operator=(const build_turn&) = delete;
  ~build_turn();

private:
  /// Locked for a first build, and no longer empty after it. Negative if this is a later one.
  int file_ = -1;
};

} // namespace dcl::opencl
