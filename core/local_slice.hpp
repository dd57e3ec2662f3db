// What a kernel does to find its addresses in local memory, as a program for the host to follow.
//
// Code that was written for a GPU may count on a warp's lanes running in lock step, where it should
// have a barrier. Whether it does depends on the size of its groups, and so is decided at a launch.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/slice_instruction.hpp"

namespace dcl {

/// A load, store or atomic in local memory.
struct local_site {
  /// One that may come earlier with no barrier between, where one of the two writes.
  struct partner {
    int site = 0;
    /// Whether the two are taken to be apart unless both addresses are known.
    bool needs_proof = false;
    auto members() { return std::tie(site, needs_proof); }
  };
  std::int64_t bytes = 0;
  std::vector<partner> partners{};

  auto members() { return std::tie(bytes, partners); }
};

struct local_slice {
  std::vector<slice_instruction> program;
  std::vector<local_site> sites;

  auto members() { return std::tie(program, sites); }
};

} // namespace dcl
