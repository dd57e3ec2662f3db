// What the drivers' compilers have given on this node, kept beside their own caches.
#pragma once

#include <functional>
#include <string>

namespace dcl::opencl {

/// `key` holds all that the text depends on. The text comes from `compile` if it has not been
/// stored, and ends before its first zero byte. A store that cannot be read or written is passed
/// over. `extension` is that of its file.
std::string stored_text(const std::string& key, const char* extension,
                        const std::function<std::string()>& compile);

} // namespace dcl::opencl
