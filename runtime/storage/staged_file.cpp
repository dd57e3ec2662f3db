#include "runtime/storage/staged_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <fstream>
#include <random>

#include "core/errors.hpp"

namespace dcl {
namespace {

namespace fs = std::filesystem;

std::array<std::atomic<const char*>, 8> open_drafts{};

bool replace_draft(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : open_drafts) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return true;
  }
  return false;
}

} // namespace

staged_file::staged_file(const std::string& path, std::string role,
                         const std::vector<std::string>& kept, std::string_view draft_prefix)
    : given_(path), role_(std::move(role)) {
  const auto refuse = [&](const std::string& why) { fail(why, exit_code::bad_input); };
  std::error_code fault;
  // Through a link, the file that it points to is replaced.
  target_ = fs::weakly_canonical(fs::absolute(path, fault), fault);
  if (fault) refuse(fault.message());
  for (const std::string& other : kept) {
    if (fs::equivalent(target_, other, fault) ||
        fs::weakly_canonical(fs::absolute(other, fault), fault) == target_) {
      refuse(fmt::format("that would replace {}, which the job also uses. Choose another name",
                         other));
    }
  }
  if (fs::exists(target_, fault)) {
    if (!fs::is_regular_file(target_, fault))
      refuse(fs::is_directory(target_, fault) ? "it is a folder" : "it is not a regular file");
    if (access(target_.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  } else if (fault) {
    refuse(fault.message());
  }
  // The name is short, plain and new, since MPI-IO builds other names from it. One is of a
  // semaphore that a killed rank can leave locked, for every later job on the node.
  draft_ = target_.parent_path() / fmt::format("{}{:08x}", draft_prefix, std::random_device()());
  const int made = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (made < 0 && (errno == ENOSPC || errno == EDQUOT))
    fail(std::strerror(errno), exit_code::run_failed);
  if (made < 0) refuse(errno == ENOENT ? "its folder does not exist" : std::strerror(errno));
  close(made);
  ensure(replace_draft(nullptr, draft_.c_str()), "few files are staged at once");
}

staged_file::~staged_file() {
  if (replace_draft(draft_.c_str(), nullptr)) unlink(draft_.c_str());
}

void staged_file::fail(const std::string& why, int code) const {
  throw user_error(code, fmt::format("cannot write {} {}: {}", role_, given_, why), std::nullopt);
}

void staged_file::publish() {
  const int written = open(draft_.c_str(), O_WRONLY);
  if (written < 0 || fsync(written) != 0 || close(written) != 0)
    fail(std::strerror(errno), exit_code::run_failed);
  take_name();
}

void staged_file::take_name() {
  std::error_code fault;
  if (const fs::file_status earlier = fs::status(target_, fault); !fault)
    fs::permissions(draft_, earlier.permissions(), fault);
  fs::rename(draft_, target_, fault);
  if (fault) fail(fault.message(), exit_code::run_failed);
  replace_draft(draft_.c_str(), nullptr);
}

void staged_file::publish(const std::string& contents) {
  if (!(std::ofstream(draft_, std::ios::binary) << contents << std::flush))
    fail(std::strerror(errno), exit_code::run_failed);
  publish();
}

void staged_file::remove_drafts_in(const fs::path& folder, std::string_view prefix) {
  std::error_code stays;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, stays)) {
    if (entry.path().filename().string().starts_with(prefix)) fs::remove(entry.path(), stays);
  }
}

void staged_file::remove_drafts() noexcept {
  for (const std::atomic<const char*>& slot : open_drafts) {
    if (const char* draft = slot.load()) unlink(draft);
  }
}

} // namespace dcl
