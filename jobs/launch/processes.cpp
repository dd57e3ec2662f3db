#include "jobs/launch/processes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "core/errors.hpp"

namespace dcl::launch {
namespace fs = std::filesystem;
namespace {

bool is_program(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
}

run_error cannot_start(const command_line& command, int error_number) {
  return run_error(
      fmt::format("cannot start '{}': {}", command.front(), std::strerror(error_number)));
}

void leave_terminal_and_group() {
  setsid();
  // A terminal lets a process of another session read it, and take what is typed for the shell.
  close(STDIN_FILENO);
  open("/dev/null", O_RDONLY);
  // Ignoring a signal discards one that was sent to the old group, and is still pending.
  for (const int pending : {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGTSTP}) {
    std::signal(pending, SIG_IGN);
    std::signal(pending, SIG_DFL);
  }
  // Ctrl-C still reaches a `tee` that reads the output, whose end must not be the command's.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPIPE);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

} // namespace

std::vector<char*> argument_vector(const command_line& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (is_program(name)) return name;
  } else if (const char* search_path = std::getenv("PATH")) {
    std::istringstream folders(search_path);
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (fs::path candidate = fs::path(folder) / name; is_program(candidate)) return candidate;
    }
  }
  return {};
}

fs::path find_tool(const std::string& role, const char* variable, const std::string& preset) {
  const char* chosen = std::getenv(variable);
  const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : preset;
  if (fs::path found = find_program(name); !found.empty()) return found;
  throw run_error(fmt::format("cannot find the {} '{}'\nSet {} to its path, with no options.", role,
                              name, variable));
}

bool run_to_end(const command_line& command) {
  // A handler, unlike SIG_IGN, is not inherited by the command.
  const auto earlier = std::signal(SIGINT, [](int /*signal*/) {});
  pid_t child = 0;
  int status = 0;
  const int fault = posix_spawn(&child, command.front().c_str(), nullptr, nullptr,
                                argument_vector(command).data(), environ);
  if (fault == 0) waitpid(child, &status, 0);
  std::signal(SIGINT, earlier);

  if (fault != 0) throw cannot_start(command, fault);
  return exit_code_of(command, status) == 0;
}

pid_t start_apart(const command_line& command, int errors, int last_signal) {
  const std::vector<char*> arguments = argument_vector(command);
  const pid_t parent = getpid();
  // The child sends its errno through this pipe, which a successful exec closes instead.
  std::array<int, 2> faults{};
  if (pipe2(faults.data(), O_CLOEXEC) != 0) throw cannot_start(command, errno);
  const pid_t child = fork();
  if (child == 0) {
    dup2(errors, STDERR_FILENO);
    leave_terminal_and_group();
    prctl(PR_SET_PDEATHSIG, last_signal);
    if (getppid() == parent) execv(arguments.front(), arguments.data());
    const int fault = errno;
    [[maybe_unused]] const auto sent = write(faults[1], &fault, sizeof fault);
    std::_Exit(exit_code::run_failed);
  }
  int fault = errno;
  close(faults[1]);
  const bool failed = child < 0 || read(faults[0], &fault, sizeof fault) > 0;
  close(faults[0]);
  if (failed) throw cannot_start(command, fault);
  return child;
}

int exit_code_of(const command_line& command, int status) {
  if (WIFSIGNALED(status)) {
    throw run_error(
        fmt::format("'{}' was stopped: {}", command.front(), strsignal(WTERMSIG(status))));
  }
  return WEXITSTATUS(status);
}

void become(const command_line& command) {
  execv(command.front().c_str(), argument_vector(command).data());
  throw cannot_start(command, errno);
}

} // namespace dcl::launch
