#include "runtime/files/io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <random>

#include "core/errors.hpp"
#include "runtime/files/io/unfinished_files.hpp"

namespace dcl::io {

namespace fs = std::filesystem;

staged_file::staged_file(const std::string& path, std::string role,
                         const std::vector<std::string>& kept, std::string_view draft_prefix)
    : given_(path), role_(std::move(role)) {
  const auto refuse = [&](const std::string& why) { fail(why, exit_code::bad_input); };
  std::error_code fault;
  target_ = fs::weakly_canonical(fs::absolute(path, fault), fault);
  // That leaves a link whose file does not exist yet. A loop of links is a fault.
  for (std::error_code absent; !fault && fs::is_symlink(target_, absent);)
    target_ = fs::weakly_canonical(target_.parent_path() / fs::read_symlink(target_), fault);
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
  add_unfinished_file(draft_);
}

staged_file::~staged_file() {
  if (forget_unfinished_file(draft_)) unlink(draft_.c_str());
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
  forget_unfinished_file(draft_);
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

} // namespace dcl::io
