// The user's cache folder, in which dcl keeps what it can make again.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace dcl {

/// Empty if the user has no home.
inline std::filesystem::path user_cache_folder() {
  // The XDG rules have an empty or relative path ignored.
  const auto folder_in = [](const char* variable) -> std::filesystem::path {
    const char* value = std::getenv(variable);
    return value != nullptr && *value == '/' ? value : "";
  };
  if (const std::filesystem::path cache = folder_in("XDG_CACHE_HOME"); !cache.empty())
    return cache / "dcl";
  const std::filesystem::path home = folder_in("HOME");
  return home.empty() ? home : home / ".cache/dcl";
}

} // namespace dcl
