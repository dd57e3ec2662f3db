// A rank's share of the buffers, in host memory on its way to a checkpoint.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "runtime/files/checkpoint/checkpoint_file.hpp"

namespace dcl::checkpoint {

/// Its memory comes in chunks, which it keeps for the next checkpoint. One thread uses it at a
/// time.
class snapshot {
public:
  using allocator = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

  /// It takes one chunk, and no more than that past `most_bytes`. Any thread may call `allocate`.
  snapshot(allocator allocate, int64_t most_bytes, const std::vector<saved_buffer>& buffers);

  /// Starts to get memory for so many bytes on another thread, unless it has been called or used
  /// before. That takes many times longer than filling it.
  void prepare(int64_t bytes);
  [[nodiscard]] bool is_preparing() const;

  /// For the last checkpoint of a run it gets no more memory, as nothing is computed meanwhile.
  void begin(const std::filesystem::path& file, std::vector<saved_buffer> buffers, bool is_last);
  /// Where to put these elements, packed, before the next call. They are one portion at most. If
  /// all chunks are full, this first writes one to the file.
  std::byte* room_for(std::size_t buffer, const regions::region& elements);
  /// Writes the rest, syncs the file, and returns this rank's share of each buffer's checksum.
  std::vector<std::uint32_t> write_out();

private:
  struct chunk {
    std::shared_ptr<std::byte> memory;
    int64_t used = 0;
    std::vector<std::pair<std::size_t, regions::region>> contents{};
  };

  void write(chunk& full);

  allocator allocate_;
  int64_t most_bytes_;
  int64_t chunk_bytes_ = 0;
  std::vector<chunk> chunks_;
  std::size_t current_ = 0;
  std::future<std::vector<chunk>> prepared_;
  bool needs_preparing_ = true;

  std::optional<io::plain_file> file_;
  std::vector<saved_buffer> buffers_;
  std::vector<std::uint32_t> shares_;
};

/// Whether `get` would not wait.
template <typename Value>
bool is_ready(const std::future<Value>& result) {
  return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

} // namespace dcl::checkpoint
