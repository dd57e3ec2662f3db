// What a kernel does to find its addresses in local memory, as a program for the host to follow.
//
// Code that was written for a GPU may count on a warp's lanes running in lock step, where it should
// have a barrier. Whether it does depends on the size of its groups, and so is decided at a launch.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace dcl {

struct slice_instruction {
  enum class code : std::uint8_t {
    // Each of these gives a value of `bits` bits, which has the instruction's own number.
    constant, ///< `value`
    unknown,  ///< What is loaded from the address `a`, or if that is -1, any other.
    group_id, ///< Below the count `a`.
    // These four are of dimension `value`.
    local_id,
    local_size,
    group_count,
    global_offset,
    argument, ///< What lies `value` bytes into parameter `a`.
    add,
    subtract,
    multiply,
    unsigned_quotient,
    signed_quotient,
    unsigned_remainder,
    signed_remainder,
    shift_left,
    shift_right,
    signed_shift_right,
    bit_and,
    bit_or,
    bit_xor,
    equal,
    unsigned_less,
    signed_less,
    resize,
    signed_resize,
    select, ///< `a ? b : value`
    phi,    ///< What the `move`s on the way into its block have brought.

    /// Starts a basic block, whose phis follow. If it heads a loop, `value` passes are followed
    /// exactly.
    block,
    /// Lanes for which `a` equals `value`, or all if `a` is -1, go on to block `b`.
    jump,
    /// These two belong to the jump before them. It leaves the loop that block `a` heads, or gives
    /// phi `b` the value `a`.
    leave,
    move,
    /// Site `b` touches the address `a`.
    touch,
    /// A barrier, or an operation of a warp.
    meet
  };
  code does = code::unknown;
  int bits = 0;
  int a = -1;
  int b = -1;
  std::int64_t value = 0;

  auto members() { return std::tie(does, bits, a, b, value); }
};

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

/// What comes before the first block is the same in every block. A loop's blocks lie together, and
/// only its back edge jumps backwards.
struct local_slice {
  std::vector<slice_instruction> program;
  std::vector<local_site> sites;

  auto members() { return std::tie(program, sites); }
};

} // namespace dcl
