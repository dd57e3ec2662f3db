// What a host program writes, as sources whose elements are the bytes of a buffer.
#pragma once

#include <memory>
#include <string>

#include "icd/protocol/to_ranks.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl {

region bytes_in(const to_ranks::byte_box& box);

/// `packed` has the values of those bytes, and stays as it is.
std::shared_ptr<value_source> written_bytes(region bytes, std::shared_ptr<const std::byte> packed);
/// The pattern repeats from the start of the buffer.
std::shared_ptr<value_source> repeated_bytes(const std::string& pattern);

/// Elements of `each` bytes, the first of which starts at byte `origin`.
struct element_grid {
  int64_t origin = 0;
  int64_t each = 1;

  [[nodiscard]] region bytes_of(const region& elements) const;
  /// Those that have any of these bytes, and those that have no others.
  [[nodiscard]] region elements_overlapping(const region& bytes) const;
  [[nodiscard]] region elements_within(const region& bytes) const;
  [[nodiscard]] std::shared_ptr<value_source> elements_from(
      std::shared_ptr<value_source> bytes) const;
};

} // namespace dcl
