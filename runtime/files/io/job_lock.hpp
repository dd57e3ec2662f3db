// A lock that keeps a second job, on any node, away from what a live job is writing.
#pragma once

#include <filesystem>
#include <string>
#include <thread>

namespace dcl::io {

/// A lock file, which is removed when its holder ends in any way but by SIGKILL or with its node.
///
/// The system's lock on it decides within a node. Between nodes some file systems do not enforce
/// locks, so the holder also writes a heartbeat to the file, which a job on another node watches.
class job_lock {
public:
  /// Throws input_error if a live job has the file. The message starts with `refusal`, such as
  /// "cannot keep checkpoints in saved".
  job_lock(std::filesystem::path path, std::string refusal);
  job_lock(const job_lock&) = delete;
  job_lock& operator=(const job_lock&) = delete;
  ~job_lock();

  /// Throws run_error if another job has taken the lock, as it may from one that was suspended.
  /// Any thread may call it.
  void check() const;

private:
  void acquire();
  [[nodiscard]] bool is_taken_over() const;
  void beat(std::int64_t count) const;
  [[noreturn]] void refuse(const std::string& why) const;

  std::filesystem::path path_;
  std::string refusal_;
  /// The file's first line: the node, the process, and a random number.
  std::string holder_;
  int locked_ = -1;
  std::jthread heart_;
};

} // namespace dcl::io
