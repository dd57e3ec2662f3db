// The device memory in which checks remember who has touched each element.
#pragma once

#include <map>

#include "core/span.hpp"
#include "runtime/execution/device/device_context.hpp"

namespace dcl::verify {

/// All launches share it. Tags only grow, so nothing needs clearing between them.
class shadows {
public:
  enum class kind : std::uint8_t { writers, readers, marks, snapshot };

  explicit shadows(device::device_context& on) : device_(on) {}

  /// For the pointer at this place in a kernel. Throws run_error if the device lacks the room.
  backend::memory& of(kind wanted, std::size_t place, int64_t bytes = 0);
  /// Gives the first of so many unused tags.
  std::uint32_t take_tags(int64_t groups);
  void clear(backend::memory& memory, span bytes) const;
  [[nodiscard]] std::vector<std::byte> read(const backend::memory& memory, span bytes) const;

  /// What the job's own buffers take.
  int64_t bytes_of_job = 0;

private:
  struct held {
    backend::memory_ptr memory;
    int64_t bytes = 0;
  };

  device::device_context& device_;
  std::map<std::pair<kind, std::size_t>, held> held_;
  int64_t bytes_ = 0;
  int64_t next_tag_ = 1;
};

} // namespace dcl::verify
