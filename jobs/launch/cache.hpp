// The cache, which keeps compiled plans, the programs that `dcl run` links from them, and what `dcl
// exec` works out about kernels, under the user's cache folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dcl::launch {

/// Empty if the user has no home folder. nvcc's results are kept here too.
std::filesystem::path cache_folder();

/// Replaces `program`, only on success. The plan is compiled unless the cache has it, and
/// `host_files` are compiled and linked with it.
void build_program(const std::string& plan, const std::filesystem::path& program,
                   const std::vector<std::string>& host_files = {});

/// The program for this plan, built now unless the cache has it. Several processes may call this
/// at once: a program appears by rename, and none that was used in the last hour is removed.
std::filesystem::path cached_program(const std::string& plan, const std::string& job_name);

/// 32 hexadecimal digits.
std::string digest_of(std::string_view text);

/// What `make` gives, or gave this build of dcl for the same key. A cache that cannot be used, or
/// that is damaged, only costs time.
std::string cached_text(const std::string& key, const std::function<std::string()>& make);
/// What `cached_text` would give without making it, if anything.
std::optional<std::string> kept_text(const std::string& key);

} // namespace dcl::launch
