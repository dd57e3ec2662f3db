// The name of the node that this process runs on.
#pragma once

#include <unistd.h>

#include <array>
#include <string>

namespace dcl {

inline std::string node_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

} // namespace dcl
