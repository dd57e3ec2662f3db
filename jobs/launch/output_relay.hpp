// A relay that stands between a launcher and a pipe whose reader may leave, as `head` does. Open
// MPI's mpirun crashes on a closed pipe, or else runs on with nobody to hear it.
#pragma once

#include <atomic>
#include <string_view>
#include <thread>
#include <vector>

namespace dcl::launch {

/// Returns false if the descriptor has no reader.
bool write_whole(int to, std::string_view text);

/// While it lives, what this process and its children write to standard output is passed on by a
/// thread. So is standard error, if it is the same pipe. It does nothing for a file or a terminal.
///
/// When a write finds the reader gone, the process gets SIGPIPE, which it must have blocked. Later
/// output is discarded.
class output_relay {
public:
  output_relay();
  output_relay(const output_relay&) = delete;
  output_relay& operator=(const output_relay&) = delete;
  /// Waits for the last of the children's output.
  ~output_relay();

  [[nodiscard]] bool has_lost_reader() const { return has_lost_reader_; }

private:
  void pass_on(int from);

  int destination_ = -1;
  std::vector<int> streams_;
  std::atomic<bool> has_lost_reader_ = false;
  std::thread thread_;
};

} // namespace dcl::launch
