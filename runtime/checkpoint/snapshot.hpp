// A rank's share of the buffers, in host memory on its way to a checkpoint.
#pragma once

#include <functional>
#include <memory>

#include "runtime/checkpoint/checkpoint_file.hpp"

namespace dcl {

/// Its memory comes in chunks, which it keeps for the next checkpoint. One thread uses it at a
/// time.
class snapshot {
public:
  using allocator = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

  /// It takes one chunk, and no more than that past `most_bytes`.
  snapshot(allocator allocate, int64_t most_bytes)
      : allocate_(std::move(allocate)), most_bytes_(most_bytes) {}

  /// The buffers are the same every time, but for their offsets.
  void begin(const std::filesystem::path& file, std::vector<saved_buffer> buffers);
  /// Where to put these elements, packed, before the next call. They are one portion at most. If
  /// all chunks are full, this first writes one to the file.
  std::byte* room_for(std::size_t buffer, const region& elements);
  /// Writes the rest, syncs the file, and returns this rank's share of each buffer's checksum.
  std::vector<std::uint32_t> write_out();

private:
  struct chunk {
    std::shared_ptr<std::byte> memory;
    int64_t used = 0;
    std::vector<std::pair<std::size_t, region>> contents{};
  };

  void write(chunk& full);

  allocator allocate_;
  int64_t most_bytes_;
  int64_t chunk_bytes_ = 0;
  std::vector<chunk> chunks_;
  std::size_t current_ = 0;

  std::optional<plain_file> file_;
  std::vector<saved_buffer> buffers_;
  std::vector<std::uint32_t> shares_;
};

} // namespace dcl
