// The OpenCL C behind the macros of a `counting_kernel`, and the record that it leaves.
#pragma once

#include <cstddef>

namespace dcl::count {

/// The record is 32-bit words. It has the sketches, then a row for each recorded work-item, and
/// then a trace for each of the first of those.
namespace count_record {

/// Each sketch is a HyperLogLog of sectors: those read, those written, and those that each group
/// reads.
constexpr std::size_t sketches = 3;
constexpr std::size_t sketch_words = 4096;
/// A row has each block's visits. A trace has each site at its block's visits 1, 4, 16 and so on:
/// the three words that it gives, and 1.
constexpr std::size_t traced_visits = 8;
constexpr std::size_t visit_words = 4;

} // namespace count_record

/// The lanes of the hidden `ulong8`. The driver's group g stands for the launch's group
/// `(first + g * stride) % groups`. Every `recorded_every`-th has rows, up to `recorded`.
struct count_request {
  unsigned long first = 0;
  unsigned long stride = 1;
  unsigned long groups = 1;
  unsigned long groups_along_x = 1;
  unsigned long groups_along_y = 1;
  unsigned long recorded_every = 1;
  unsigned long recorded = 0;
  unsigned long traced = 0;
};

/// It needs DCL_COUNT_BLOCKS, DCL_COUNT_SITES, the three local sizes as DCL_COUNT_GROUP, and a
/// DCL_COUNT_SAVE of each block as DCL_COUNT_SAVES.
constexpr const char* count_library = R"(
#define DCL_COUNT_ATTRIBUTES __attribute__((reqd_work_group_size(DCL_COUNT_GROUP)))
#define DCL_COUNT_PARAMETERS global uint* dcl_count_record, ulong8 dcl_count_asked

ulong dcl_count_drivers_group(void) { return get_group_id(0); }

void dcl_count_note(global uint* sketch, ulong key) {
  key *= 0x9E3779B97F4A7C15ul;
  key = (key ^ key >> 32) * 0xD6E8FEB86659FD93ul;
  key = (key ^ key >> 29) * 0xD6E8FEB86659FD93ul;
  const uint rank = clz((uint)(key >> 20)) + 1;
  if (sketch[key >> 52] < rank) atomic_max(&sketch[key >> 52], rank);
}

#define dcl_count_begin()                                                                         \
  const ulong dcl_count_turn = dcl_count_drivers_group();                                         \
  const ulong dcl_count_group =                                                                   \
      (dcl_count_asked.s0 + dcl_count_turn * dcl_count_asked.s1) % dcl_count_asked.s2;            \
  const ulong dcl_count_slot =                                                                    \
      dcl_count_turn % dcl_count_asked.s5 == 0 ? dcl_count_turn / dcl_count_asked.s5 : ULONG_MAX; \
  const ulong dcl_count_size = get_local_size(0) * get_local_size(1) * get_local_size(2);         \
  const ulong dcl_count_item =                                                                    \
      dcl_count_slot * dcl_count_size + get_local_id(0) +                                         \
      get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));                \
  const ulong dcl_count_traces =                                                                  \
      3 * 4096 + dcl_count_asked.s6 * dcl_count_size * DCL_COUNT_BLOCKS;                          \
  uint dcl_count_visits[DCL_COUNT_BLOCKS] = {0}

#define get_group_id(d)                                                     \
  ((d) == 0   ? dcl_count_group % dcl_count_asked.s3                        \
   : (d) == 1 ? dcl_count_group / dcl_count_asked.s3 % dcl_count_asked.s4   \
              : dcl_count_group / dcl_count_asked.s3 / dcl_count_asked.s4)

#define dcl_count_block(block) ++dcl_count_visits[block]

// PoCL's compiler crashes on a vector that has a local array's address as a constant.
#define dcl_count_trace(site, block, low, high, bits)                              \
  if (dcl_count_slot < dcl_count_asked.s7 && (dcl_count_visits[block] & 0x5555) && \
      popcount(dcl_count_visits[block]) == 1) {                                    \
    volatile global uint* dcl_count_to =                                           \
        dcl_count_record + dcl_count_traces +                                      \
        4 * ((dcl_count_item * DCL_COUNT_SITES + site) * 8 + 15 -                  \
             clz(dcl_count_visits[block]) / 2);                                    \
    dcl_count_to[0] = (low);                                                       \
    dcl_count_to[1] = (high);                                                      \
    dcl_count_to[2] = (bits);                                                      \
    dcl_count_to[3] = 1;                                                           \
  }

#define dcl_count_touch(writes, address, bytes)                                       \
  for (uint dcl_count_at = 0; dcl_count_at < bytes; dcl_count_at += 32) {             \
    const ulong dcl_count_sector = ((ulong)(address) + dcl_count_at) / 32;            \
    dcl_count_note(dcl_count_record + 4096 * writes, dcl_count_sector);               \
    if (!writes && dcl_count_slot < dcl_count_asked.s6)                               \
      dcl_count_note(dcl_count_record + 2 * 4096, dcl_count_sector + (dcl_count_slot << 44)); \
  }

// With no loop, the visits can stay in registers.
#define DCL_COUNT_SAVE(block) \
  dcl_count_record[3 * 4096 + dcl_count_item * DCL_COUNT_BLOCKS + block] = dcl_count_visits[block];
#define dcl_count_end() \
  if (dcl_count_slot < dcl_count_asked.s6) { DCL_COUNT_SAVES }
)";

} // namespace dcl::count
