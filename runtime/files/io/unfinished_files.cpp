#include "runtime/files/io/unfinished_files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

#include "core/errors.hpp"

namespace dcl::io {
namespace {

std::array<std::atomic<const char*>, 16> unfinished{};

bool replace_entry(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : unfinished) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return true;
  }
  return false;
}

} // namespace

void add_unfinished_file(const std::filesystem::path& path) {
  ensure(replace_entry(nullptr, path.c_str()), "few files are unfinished at once");
}

bool forget_unfinished_file(const std::filesystem::path& path) {
  return replace_entry(path.c_str(), nullptr);
}

void remove_unfinished_files() noexcept {
  // Each is removed once, since the next job may make a lock file of the same name.
  for (std::atomic<const char*>& slot : unfinished) {
    if (const char* path = slot.exchange(nullptr)) unlink(path);
  }
}

} // namespace dcl::io
