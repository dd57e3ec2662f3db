#include "jobs/launch/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>

#include "core/cache_folder.hpp"
#include "core/errors.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/launch/toolchain.hpp"

namespace dcl::launch {
namespace fs = std::filesystem;
namespace {

constexpr std::uintmax_t most_bytes = std::uintmax_t{256} << 20U;
constexpr std::chrono::hours possibly_in_use{1};
constexpr std::size_t longest_name = 64;
constexpr const char* advice = "Set XDG_CACHE_HOME to a folder that you can write.";

void make_writable_folder(const fs::path& folder) {
  std::error_code fault;
  fs::create_directories(folder, fault);
  if (!fault && access(folder.c_str(), W_OK | X_OK) == 0) return;
  throw run_error(fmt::format("cannot keep built programs in '{}': {}\n{}", folder.string(),
                              fault ? fault.message() : std::strerror(errno), advice));
}

/// Removes the programs that were used longest ago, and what killed builds left behind. Another
/// process may be doing the same, so a file that has gone is no fault.
void prune(const fs::path& folder) {
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    const fs::file_time_type used = entry.last_write_time(gone);
    if (!gone) entries.emplace_back(used, entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());

  const auto recent = fs::file_time_type::clock::now() - possibly_in_use;
  std::uintmax_t total = 0;
  for (const auto& [used, path] : entries) {
    std::error_code not_a_program;
    const std::uintmax_t bytes = fs::file_size(path, not_a_program);
    if (!not_a_program) total += bytes;
    if (used < recent && (not_a_program || total > most_bytes)) fs::remove_all(path, gone);
  }
}

/// An entry starts with its own digest.
std::optional<std::string> kept_in(const char* folder, const std::string& key) {
  if (user_cache_folder().empty()) return std::nullopt;
  const fs::path file = user_cache_folder() / folder / digest_of(key);
  std::ifstream kept(file, std::ios::binary);
  std::string digest;
  std::getline(kept, digest);
  std::string text(std::istreambuf_iterator<char>(kept), {});
  if (digest != digest_of(text)) return std::nullopt;
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
  return text;
}

/// What `make` gives, or gave before for the same key.
std::string cached_in(const char* folder, const std::string& key,
                      const std::function<std::string()>& make) {
  if (std::optional<std::string> known = kept_in(folder, key)) return *std::move(known);
  std::string text = make();
  if (user_cache_folder().empty()) return text;
  const fs::path file = user_cache_folder() / folder / digest_of(key);
  try {
    make_writable_folder(file.parent_path());
    publish_text(file, digest_of(text) + '\n' + text);
    prune(file.parent_path());
  } catch (const std::runtime_error&) { // It is made again next time.
  }
  return text;
}

std::string for_this_build(const std::string& key) {
  const fs::path command = "/proc/self/exe";
  return fmt::format("{} {} {}", fs::file_size(command),
                     fs::last_write_time(command).time_since_epoch().count(), key);
}

} // namespace

fs::path cache_folder() {
  const fs::path folder = user_cache_folder();
  return folder.empty() ? folder : folder / "programs";
}

std::string digest_of(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string cached_text(const std::string& key, const std::function<std::string()>& make) {
  return cached_in("kernels", for_this_build(key), make);
}

std::optional<std::string> kept_text(const std::string& key) {
  return kept_in("kernels", for_this_build(key));
}

void build_program(const std::string& plan, const fs::path& program,
                   const std::vector<std::string>& host_files) {
  const toolchain tools;
  const pending_file output(program);
  const std::string object = cached_in("plans", tools.compiler_identity() + plan,
                                       [&] { return tools.compile(plan, output.folder()); });
  tools.link(object, output, host_files);
  output.publish();
}

fs::path cached_program(const std::string& plan, const std::string& job_name) {
  const toolchain tools;
  const fs::path folder = cache_folder();
  if (folder.empty())
    throw run_error(fmt::format("there is no home folder to keep built programs in\n{}", advice));
  fs::path program =
      folder /
      fmt::format("{}-{}", job_name.substr(0, longest_name),
                  digest_of(tools.compiler_identity() + tools.libraries_identity() + plan));

  // A program's time is that of its last use.
  if (utimensat(AT_FDCWD, program.c_str(), nullptr, 0) != 0) {
    make_writable_folder(folder);
    build_program(plan, program);
    prune(folder);
  }
  return program;
}

} // namespace dcl::launch
