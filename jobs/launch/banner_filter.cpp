#include "jobs/launch/banner_filter.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/errors.hpp"
#include "core/launcher_variables.hpp"
#include "jobs/launch/output_relay.hpp"

namespace dcl::launch {
namespace {

/// The first and the last line of each of Open MPI's messages.
constexpr std::string_view banner_rule =
    "--------------------------------------------------------------------------\n";

bool tells_of_an_ending(std::string_view message) {
  constexpr std::array openings{"prterun detected ", "prterun noticed ", "prterun has exited ",
                                "MPI_ABORT was invoked "};
  return std::ranges::any_of(openings, [&](const char* one) { return message.starts_with(one); });
}

/// Erases the whole banners, and returns how much of the rest cannot be part of another.
std::size_t erase_banners(std::string& text) {
  for (std::size_t start = 0; (start = text.find(banner_rule, start)) != std::string::npos;) {
    const std::size_t message = start + banner_rule.size();
    if (text.find('\n', message) == std::string::npos) return start;
    if (!tells_of_an_ending(std::string_view(text).substr(message))) {
      start = message;
      continue;
    }
    const std::size_t last_line = text.find(banner_rule, message);
    if (last_line == std::string::npos) return start;
    // Some come with their string's final null.
    const std::size_t end = text.find_first_not_of('\0', last_line + banner_rule.size());
    text.erase(start, end - start);
  }
  return text.find_last_not_of('-') + 1;
}

[[noreturn]] void filter_banners(int from) {
  // The keys of a terminal are not for this process.
  setsid();
  const bool keeps_all = first_variable_of({"OMPI_MCA_orte_execute_quiet"}) == 0;
  std::string held;
  std::array<char, 1 << 16> text{};
  for (ssize_t got = 0; (got = read(from, text.data(), text.size())) > 0;) {
    held.append(text.data(), got);
    const std::size_t sure = keeps_all ? held.size() : erase_banners(held);
    write_whole(STDERR_FILENO, {held.data(), sure});
    held.erase(0, sure);
  }
  write_whole(STDERR_FILENO, held);
  std::_Exit(0);
}

} // namespace

banner_filter::banner_filter() {
  // A socket, unlike a pipe, can be ended while a launcher's daemon still has it open.
  std::array<int, 2> ends{};
  process_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (process_ < 0)
    throw run_error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  close(ends[process_ == 0 ? 1 : 0]);
  if (process_ == 0) filter_banners(ends[0]);
  input_ = ends[1];
}

void banner_filter::finish() {
  if (input_ < 0) return;
  shutdown(input_, SHUT_WR);
  close(std::exchange(input_, -1));
  waitpid(process_, nullptr, 0);
}

} // namespace dcl::launch
