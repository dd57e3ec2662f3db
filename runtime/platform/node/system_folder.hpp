// Where Linux shows its devices and control groups.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace dcl::node {

inline std::filesystem::path system_folder() {
  const char* chosen = std::getenv("DCL_SYSFS");
  return chosen != nullptr ? chosen : "/sys";
}

} // namespace dcl::node
