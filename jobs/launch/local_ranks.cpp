#include "jobs/launch/local_ranks.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace dcl::launch {
namespace {

/// 0 if the process has ended.
unsigned long long status_field(pid_t process, std::string_view label, int base) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::strtoull(line.c_str() + label.size(), nullptr, base);
  }
  return 0;
}

pid_t parent_of(pid_t process) { return static_cast<pid_t>(status_field(process, "PPid:", 10)); }

/// The command line, unlike the link `exe`, changes only after exec has reset the handlers.
bool runs(pid_t process, const std::string& program) {
  std::ifstream words(fmt::format("/proc/{}/cmdline", process));
  std::string first;
  return std::getline(words, first, '\0') && first == program;
}

bool is_rank(pid_t process, pid_t launcher, const std::string& program) {
  if (!runs(process, program)) return false;
  while (process != launcher) {
    process = parent_of(process);
    if (process == 0 || runs(process, program)) return false;
  }
  return true;
}

} // namespace

std::vector<pid_t> local_ranks(pid_t launcher, const std::string& program) {
  std::vector<pid_t> ranks;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), {}, 10));
    if (process > 0 && is_rank(process, launcher, program)) ranks.push_back(process);
  }
  return ranks;
}

bool listens_for(pid_t rank, int signal) {
  const auto blocked = status_field(rank, "SigBlk:", 16);
  const auto is_blocked = [&](int number) { return (blocked >> (number - 1) & 1U) != 0; };
  // The C library blocks every signal for a moment when it starts a thread or a process.
  return is_blocked(signal) && !is_blocked(SIGSEGV);
}

} // namespace dcl::launch
