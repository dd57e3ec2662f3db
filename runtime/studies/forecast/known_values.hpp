// The values that a dry run does have: those of files and fills that no kernel has changed.
#pragma once

#include "core/ids.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::forecast {

class known_values {
public:
  /// Ids count up from 0.
  void add_buffer(std::size_t element_bytes, int64_t elements);
  /// With no `values`, the buffer is no longer known.
  void assign(buffer_id buffer, const regions::region& elements,
              std::shared_ptr<regions::value_source> values);
  void forget(buffer_id buffer) { buffers_[index_of(buffer)].is_known = false; }

  [[nodiscard]] bool knows(buffer_id buffer) const { return buffers_[index_of(buffer)].is_known; }
  /// Packed, and good until the next call. A buffer that is not known gives zeros.
  const std::byte* read(buffer_id buffer, const regions::region& elements);

private:
  struct buffer_values {
    std::size_t element_bytes = 0;
    int64_t elements = 0;
    bool is_known = true;
    /// The later lie over the earlier, and all over zeros.
    std::vector<std::pair<regions::region, std::shared_ptr<regions::value_source>>> layers{};
  };

  std::vector<buffer_values> buffers_;
  std::vector<std::byte> packed_;
};

} // namespace dcl::forecast
