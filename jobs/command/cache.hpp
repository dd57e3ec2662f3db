// Keeps the programs that `dcl run` builds, in dcl/programs under the user's cache folder.
#pragma once

#include <filesystem>
#include <string>

namespace dcl {

/// Empty if the user has no home folder. nvcc's results are kept here too.
std::filesystem::path cache_folder();

/// The program for this plan, built now unless the cache has it. Several processes may call this
/// at once: a program appears by rename, and none that was used in the last hour is removed.
std::filesystem::path cached_program(const std::string& plan, const std::string& job_name);

} // namespace dcl
