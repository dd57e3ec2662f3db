#include "jobs/launch/output_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace dcl::launch {

bool write_whole(int to, std::string_view text) {
  while (!text.empty()) {
    // The pipe may have been inherited as one that does not block.
    pollfd room{to, POLLOUT, 0};
    poll(&room, 1, -1);
    const ssize_t written = write(to, text.data(), text.size());
    if (written < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

output_relay::output_relay() {
  struct stat output {};
  struct stat errors {};
  std::array<int, 2> ends{};
  fstat(STDOUT_FILENO, &output);
  const bool has_reader = S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode);
  if (!has_reader || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  destination_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  streams_ = {STDOUT_FILENO};
  if (fstat(STDERR_FILENO, &errors) == 0 && errors.st_dev == output.st_dev &&
      errors.st_ino == output.st_ino)
    streams_.push_back(STDERR_FILENO);
  for (const int stream : streams_) dup2(ends[1], stream);
  close(ends[1]);
  thread_ = std::thread(&output_relay::pass_on, this, ends[0]);
}

output_relay::~output_relay() {
  if (!thread_.joinable()) return;
  for (const int stream : streams_) dup2(destination_, stream);
  thread_.join();
  close(destination_);
}

void output_relay::pass_on(int from) {
  std::array<char, 1 << 16> text{};
  for (ssize_t got = 0; (got = read(from, text.data(), text.size())) > 0;) {
    if (has_lost_reader_ || write_whole(destination_, {text.data(), static_cast<std::size_t>(got)}))
      continue;
    has_lost_reader_ = true;
    kill(getpid(), SIGPIPE);
  }
  close(from);
}

} // namespace dcl::launch
