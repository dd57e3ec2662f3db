#include "compiler/ptx/support_warps.hpp"

#include <fmt/format.h>

namespace dcl::ptx {
namespace {

constexpr const char* whole_barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";
constexpr const char* turn_parameters = "local uchar* board, uint ticket, uint mask, ulong v";

std::string with_tickets(const char* text) {
  return fmt::format(fmt::runtime(text), fmt::arg("released", ticket::released),
                     fmt::arg("finished", ticket::finished),
                     fmt::arg("members", static_cast<int>(sync_point::among::members)),
                     fmt::arg("active_lanes", static_cast<int>(sync_point::among::active_lanes)));
}

/// One work-item decides who may go on. Masked operations go when all their members have come.
/// Otherwise the earliest lanes of a warp go, which keeps it in lock step. When nothing else can
/// move, so do the earliest whose members never came: PTX leaves their results undefined, and it
/// beats a hang. A barrier goes last, and counts as many true values as it was shown.
///
/// Unrolled in each kernel, the loops would take a CPU's driver seconds to compile.
void define_turns(support& library) {
  library.define({"void", "ptx_release", "local ulong* warp, uint lanes", with_tickets(R"(
#pragma unroll 1
for (uint lane = 0; lane < 32; ++lane) {{
  if (lanes >> lane & 1) warp[2 * lane + 1] = upsample({released}u, lanes);
}})")});
  library.define(
      {"bool", "ptx_move_warp", "local ulong* warp, uint size, bool is_stuck", with_tickets(R"(
uint alive = 0, masked = 0, earliest = ~0u, in_front = 0;
#pragma unroll 1
for (uint lane = 0; lane < size; ++lane) {{
  const uint ticket = warp[2 * lane + 1] >> 32;
  alive |= (uint)(ticket != 0) << lane;
  masked |= (uint)(ticket % 4 == {members}) << lane;
  if (ticket % 4 != (is_stuck ? {members} : {active_lanes}) || ticket > earliest) continue;
  in_front = (ticket == earliest ? in_front : 0) | 1u << lane;
  earliest = ticket;
}}
bool has_moved = false;
while (masked != 0) {{
  const uint mask = warp[2 * (31 - clz(masked)) + 1];
  uint alike = 0;
  #pragma unroll 1
  for (uint lane = 0; lane < size; ++lane)
    alike |= (uint)((uint)warp[2 * lane + 1] == mask) << lane & masked;
  masked &= ~alike;
  if (mask & alive & ~alike) continue;
  ptx_release(warp, alike);
  has_moved = true;
}}
if (!has_moved) ptx_release(warp, in_front);
return has_moved || in_front != 0;)")});
  library.define({"void", "ptx_move_group", "local ulong* seats, uint size", with_tickets(R"(
#pragma unroll 1
for (uint is_stuck = 0; is_stuck < 2; ++is_stuck) {{
  bool has_moved = false;
  #pragma unroll 1
  for (uint first = 0; first < size; first += 32)
    has_moved |= ptx_move_warp(seats + 2 * first, min(size - first, 32u), is_stuck);
  if (has_moved) return;
}}
uint tally = 0;
#pragma unroll 1
for (uint i = 0; i < size; ++i) tally += seats[2 * i + 1] >> 32 ? 0x10000 + (uint)seats[2 * i] : 0;
#pragma unroll 1
for (uint i = 0; i < size; ++i) {{
  if (tally == 0 || seats[2 * i + 1] >> 32)
    seats[2 * i + 1] = upsample(tally == 0 ? {finished}u : {released}u, tally);
}})")});
  library.define(
      {"ulong", turn_function(true, false), turn_parameters, std::string(whole_barrier) + R"(
local ulong* seats = (local ulong*)board;
seats[2 * ptx_item()] = v;
seats[2 * ptx_item() + 1] = upsample(ticket, mask);
barrier(CLK_LOCAL_MEM_FENCE);
if (ptx_item() == 0) ptx_move_group(seats, ptx_group_size());
barrier(CLK_LOCAL_MEM_FENCE);
return seats[2 * ptx_item() + 1];)"});
  library.define(
      {"ulong", turn_function(false, false), turn_parameters, whole_barrier + with_tickets(R"(
((local ulong*)board)[2 * ptx_item()] = v;
barrier(CLK_LOCAL_MEM_FENCE);
return upsample(ticket == 0 ? {finished}u : {released}u, mask & ptx_lanes());)")});
  library.define(
      {"ulong", turn_function(true, true), turn_parameters, whole_barrier + with_tickets(R"(
volatile local uint* any_is_left = (local uint*)board;
*any_is_left = 0;
barrier(CLK_LOCAL_MEM_FENCE);
if (ticket != 0) *any_is_left = 1;
barrier(CLK_LOCAL_MEM_FENCE);
return upsample(!*any_is_left ? {finished}u : ticket != 0 ? {released}u : 0u, 0u);)")});
  library.define(
      {"ulong", turn_function(false, true), turn_parameters,
       whole_barrier +
           with_tickets("return upsample(ticket == 0 ? {finished}u : {released}u, 0u);")});
}

} // namespace

const char* turn_function(bool are_uneven, bool are_barriers) {
  if (are_barriers) return are_uneven ? "ptx_await_barrier" : "ptx_await_barrier_together";
  return are_uneven ? "ptx_take_turn" : "ptx_take_turn_together";
}

void define_warps(support& library) {
  library.define({"uint", "ptx_item", "void", R"(
return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));)"});
  library.define({"uint", "ptx_group_size", "void",
                  "return get_local_size(0) * get_local_size(1) * get_local_size(2);"});
  library.define({"uint", "ptx_lane", "void", "return ptx_item() & 31;",
                  "uint r;\nasm(\"mov.u32 %0, %%laneid;\" : \"=r\"(r));\nreturn r;"});
  // The last warp of a group may be short.
  library.define({"uint", "ptx_lanes", "void",
                  "return ~0u >> (32 - min(ptx_group_size() - (ptx_item() & ~31u), 32u));"});
  library.define({"ulong", "ptx_shown", "local uchar* board, uint lane",
                  "return ((local ulong*)board)[2 * ((ptx_item() & ~31u) + lane)];"});
  library.define({"uint", "ptx_showing", "local uchar* board, uint mask, ulong v", R"(
uint lanes = 0;
#pragma unroll 1
for (uint lane = 0; lane < 32; ++lane) {
  if (mask >> lane & 1) lanes |= (uint)(ptx_shown(board, lane) == v) << lane;
}
return lanes;)"});
  library.define({"void", plain_barrier, "void", whole_barrier});
  define_turns(library);
}

sync_point define_sync_point(support& library, sync_point described, const std::string& met,
                             const std::string& native) {
  const std::string parameters = "local uchar* board, uint mask, ulong v, uint x, uint y";
  const std::string second_half =
      library.define({"ulong", described.function + met_suffix, parameters, met});
  std::string plain = whole_barrier;
  if (met.find("board") != std::string::npos) {
    plain += "((local ulong*)board)[2 * ptx_item()] = v;\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
  }
  plain += fmt::format("return {}(board, mask & ptx_lanes(), v, x, y);", second_half);
  library.define({"ulong", described.function, parameters, plain, native});
  return described;
}

sync_point keeping_step(support& library, const position& where, const std::string& opcode) {
  return define_sync_point(library, {sync_point::among::active_lanes, where, opcode, step_keeper},
                           "return 0;", "return 0;");
}

} // namespace dcl::ptx
