// What a kernel does to find its addresses in one buffer, as a program for the planner to follow
// with a launch's real sizes and arguments.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/slice_instruction.hpp"

namespace dcl {

struct address_slice {
  static constexpr unsigned deepest_loop = 64;

  /// A load or a store.
  struct site {
    bool writes = false;
    /// "FILE:LINE", or "".
    std::string line;

    auto members() { return std::tie(writes, line); }
  };
  /// An array in private memory. Each access to it starts at a multiple of `slot_bytes`.
  struct private_array {
    std::int64_t slots = 0;
    std::int64_t slot_bytes = 0;
  };

  /// It has only the branches that bear on the sites. One that goes two ways is two jumps, the
  /// first for a condition that holds.
  std::vector<slice_instruction> program;
  std::vector<site> sites;
  /// The bytes of constant arrays.
  std::vector<std::string> tables;
  std::vector<private_array> arrays;
  /// For each array in local memory, the size that divides all its accesses.
  std::vector<std::int64_t> local_arrays;
  /// Each store sets whole aligned runs of this many bytes. 0 if there is no store.
  std::uint32_t store_bytes = 0;

  auto members() { return std::tie(program, sites, tables, arrays, local_arrays, store_bytes); }
};

/// By parameter. A pointer has none if it is given to an atomic.
using pointer_slices = std::vector<std::optional<address_slice>>;

} // namespace dcl
