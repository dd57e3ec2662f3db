// Child processes. No shell is involved, so an argument is never split or expanded.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

namespace dcl::launch {

/// A program's path, then its arguments.
using command_line = std::vector<std::string>;

/// Shells and launchers report a process that a signal has ended as this plus its number.
constexpr int shell_code_of_signals = 128;

/// As a shell would find it. Empty if there is none.
std::filesystem::path find_program(const std::string& name);

/// The program that the environment variable names, or else `preset`, searched for on the PATH.
/// `role`, such as "C++ compiler", is for the error if there is none.
std::filesystem::path find_tool(const std::string& role, const char* variable,
                                const std::string& preset);

/// Waits for the command, and returns whether it succeeded. Ctrl-C ends only the command and is
/// thrown as an error, so that the caller's temporary files are removed.
bool run_to_end(const command_line& command);

/// Starts the command in a session of its own and with no input, so that nothing sent to this
/// process's group or terminal reaches it. It gets `last_signal` when this process ends, however it
/// ends. The descriptor `errors` becomes its standard error.
pid_t start_apart(const command_line& command, int errors, int last_signal = SIGTERM);

/// With a null after the last. They point into `words`.
std::vector<char*> argument_vector(const command_line& words);

/// From the status that waitpid gave. It throws if a signal ended the command.
int exit_code_of(const command_line& command, int status);

/// This process becomes the command, which so gets its signals and gives its exit code.
[[noreturn]] void become(const command_line& command);

} // namespace dcl::launch
