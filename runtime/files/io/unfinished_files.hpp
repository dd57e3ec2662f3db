// The drafts and lock files that must not outlive this process, however it is ended.
#pragma once

#include <filesystem>

namespace dcl::io {

/// The path must stay where it is, and unchanged, until it is forgotten.
void add_unfinished_file(const std::filesystem::path& path);
/// Takes the same object. Returns whether it was still listed.
bool forget_unfinished_file(const std::filesystem::path& path);
/// A signal handler may call it.
void remove_unfinished_files() noexcept;

} // namespace dcl::io
