// The instructions of a slice, which is the part of a kernel that finds some of its addresses, as a
// program for the host to follow.
#pragma once

#include <cstdint>

namespace dcl {

/// A real has 64 bits, whatever its type.
enum class real_operation : std::uint8_t {
  // These two take a real's bits.
  from_float,
  from_double,
  from_integer, ///< `b` says whether it has a sign.
  add,
  multiply,
  divide,
  root,
  loosen, ///< Allows for an error of `b` floats.
  negate,
  least,
  round_down,
  round_away,
  round_to_even,
  less,
  equal,
  // The least and the greatest integer that `a` may be cut to. `b` says whether it has a sign.
  low_integer,
  high_integer
};

/// What comes before a program's first block is the same in every block. A loop's blocks lie
/// together, and only its back edge jumps backwards.
struct slice_instruction {
  enum class code : std::int32_t {
    // Each of these gives a value of `bits` bits, which has the instruction's own number.
    constant,  ///< `value`
    unknown,   ///< What is loaded from the address `a`, or if that is -1, any other.
    undefined, ///< What a variable holds before it is set. Only address slices tell it apart.
    group_id,  ///< Of dimension `value`, and below the count `a`.
    // These four are of dimension `value`.
    local_id,
    local_size,
    group_count,
    global_offset,
    /// By how many floats a device's quotient or root may miss the nearest.
    real_slack,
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
    real,   ///< The `real_operation` that `value` names.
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
    /// Site `b` touches the address `a`. In an address slice, that is an offset into the buffer,
    /// from which it touches as many bytes as instruction `value` gives.
    touch,
    /// A barrier, or an operation of a warp.
    meet,

    // The rest are only in address slices.
    pointer, ///< The address that is passed for parameter `b`.
    // These five give what lies `a` bytes into parameter, table or array `b`.
    load_element,
    load_argument,
    load_table,
    load_local,
    load_private,
    // These two put the value of instruction `value`, or with -1 an unknown one, `a` bytes into
    // array `b`.
    store_local,
    store_private,
    /// The work-item ends.
    stop
  };
  code does = code::unknown;
  int bits = 0;
  int a = -1;
  int b = -1;
  std::int64_t value = 0;
};

} // namespace dcl
