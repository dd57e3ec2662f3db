// Ranges, tables and slices, as the statements of a `run` block use them.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <vector>

#include "dcl/plan/meta.hpp"

namespace dcl {

struct range {
  integer first;
  integer bound;
  bool includes_bound = false;
  integer step = 1;

  [[nodiscard]] range by(integer stride) const { return {first, bound, includes_bound, stride}; }
  /// How many values it has. A step of 0 is an error.
  [[nodiscard]] std::int64_t count() const;
};

/// `first..last` and `first..<bound`.
inline range through(integer first, integer last) { return {first, last, true}; }
inline range until(integer first, integer bound) { return {first, bound, false}; }

[[noreturn]] void throw_outside_table(const char* name, std::int64_t index, std::size_t size);

/// `let name = {...}`, with entries that are `integer` or `double`.
template <typename Entry>
struct table {
  const char* name = "";
  std::vector<Entry> entries;

  Entry operator[](integer index) const {
    if (index < 0 || index >= entries.size()) {
      throw_outside_table(name, index.value(), entries.size());
    }
    return entries[static_cast<std::size_t>(index.value())];
  }
  expr operator[](const expr& index) const {
    return lookup(name, std::vector<expr>(entries.begin(), entries.end()), index);
  }
};

struct slice_index {
  slice_index(whole_extent /*unused*/) {}
  slice_index(const range& values) : values(values) {}
  slice_index(integer index) : values(through(index, index)), single(true) {}
  template <std::integral Value>
  slice_index(Value index) : slice_index(integer(index)) {}

  /// Empty for the whole extent.
  std::optional<range> values;
  bool single = false;
};

/// A buffer's name. `swap` changes which data the name stands for.
enum class buffer : std::uint32_t {};

/// A buffer alone converts to the slice that is all of it.
struct slice {
  slice(buffer of) : of(of) {}
  slice(buffer of, std::initializer_list<slice_index> indices) : of(of), indices(indices) {}

  buffer of;
  /// None, one that counts in memory order, or one for each dimension.
  std::vector<slice_index> indices;
};

/// The indices of one element, in the order of a slice's indices.
using position = std::array<integer, 4>;

} // namespace dcl
