// Barriers and warp operations, for devices that have no warps.
//
// They go through a *board* in local memory, on which each work-item has two ulongs: the value that
// it shows to its warp, and what it is waiting for.
#pragma once

#include "compiler/ptx/lifted.hpp"
#include "compiler/ptx/support.hpp"

namespace dcl::ptx {

constexpr std::size_t board_bytes_per_item = 16;

/// What a work-item waits for: a sync point's place in the order of the kernel, and its kind.
namespace ticket {
constexpr unsigned exited = 0;
/// The two answers of `ptx_take_turn` that end a wait.
constexpr unsigned released = 4;
constexpr unsigned finished = 8;
constexpr unsigned of(std::size_t order, sync_point::among waits) {
  return 4 * (static_cast<unsigned>(order) + 3) + static_cast<unsigned>(waits);
}
} // namespace ticket

/// The whole group calls it, each with a ticket, a mask and a value. It gives a ticket in the upper
/// half and, for a work-item that is released, who was present in the lower. Unless the sync points
/// `are_uneven`, all have the same ticket. If they `are_barriers`, it needs one seat on the board.
const char* turn_function(bool are_uneven, bool are_barriers);
/// `void (void)`, for `bar.sync`. It too has a second half.
constexpr const char* plain_barrier = "ptx_barrier";
/// The function of the sync point that `keeping_step` gives.
constexpr const char* step_keeper = "ptx_keep_step";
/// Ends the name of the half of a sync point that comes after the wait.
constexpr const char* met_suffix = "_met";

/// Defines NAME and NAME_met, both `ulong (local uchar* board, uint mask, ulong v, uint x, uint
/// y)`. NAME is the whole operation. NAME_met has the statements `met`, and a mask of those
/// present.
sync_point define_sync_point(support& library, sync_point described, const std::string& met,
                             const std::string& native);

/// Orders the volatile accesses of a warp's lanes.
sync_point keeping_step(support& library, const position& where, const std::string& opcode);

} // namespace dcl::ptx
