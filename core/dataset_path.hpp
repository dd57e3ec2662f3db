// The rules for datasets' names, which the checker and the output share.
#pragma once

#include <filesystem>
#include <string>

namespace dcl {

/// As HDF5 reads a name: from the root, and without empty parts or dots. The root itself is "".
inline std::string dataset_path(const std::string& name) {
  std::string normal;
  for (const std::filesystem::path& part : std::filesystem::path(name).relative_path()) {
    if (!part.empty() && part != ".") normal += "/" + part.string();
  }
  return normal;
}

} // namespace dcl
