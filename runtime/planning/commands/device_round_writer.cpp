#include "runtime/planning/commands/device_round_writer.hpp"

#include <algorithm>

namespace dcl::commands {
namespace {

/// It follows the packing, and later the unpacking.
constexpr std::size_t round_event = 0;

/// A copy leaves the compute units to kernels, but a kernel is quicker to queue, and joins a graph.
bool is_worth_copying(const packed_segment& moved) {
  constexpr std::size_t least_bytes = 1 << 20;
  return moved.elements->runs == 1 && moved.elements->bytes() >= least_bytes;
}

location start_in_buffer(const packed_segment& moved) {
  return location::of_element(moved.planned.buffer, moved.elements->blocks.front().begin);
}

} // namespace

bool device_round_writer::has(route by) const {
  return std::ranges::count(round_.sends, by, &device_message::by) > 0 ||
         std::ranges::count(round_.receives, by, &device_message::by) > 0;
}

void device_round_writer::pack_sends() {
  if (round_.received_bytes > 0) add(reserve{area::device_received, round_.received_bytes});
  if (!round_.sends.empty()) add(claim_outbox{round_.outbox_bytes});
  offer offered;
  for (const device_message& sent : round_.sends) {
    for (const packed_segment& moved : sent.segments) {
      is_worth_copying(moved) ? add(copy{stream_id::compute, moved.packed, start_in_buffer(moved),
                                         moved.elements->bytes()})
                              : add(pack{moved.planned.buffer, moved.elements, moved.packed});
    }
    if (sent.by == route::peer) offered.messages.push_back({sent.peer, sent.at.offset, sent.bytes});
  }
  if (!offered.messages.empty()) add(std::move(offered));
  if (stream_ == stream_id::copy || has(route::device_mpi))
    add(record{stream_id::compute, round_event});
}

void device_round_writer::start() {
  // MPI knows nothing of streams. The wait also ends the last unpacking of what it receives into.
  if (has(route::device_mpi)) add(await_event{round_event});
  expect_offers expected;
  for (const auto& [by, peer, at, bytes, segments] : round_.receives) {
    by == route::peer ? expected.from.push_back(peer)
                      : add(receive{{peer.rank, peer.channel_from, at, bytes}});
  }
  if (!expected.from.empty()) add(std::move(expected));
  for (const auto& [by, peer, at, bytes, segments] : round_.sends) {
    if (by == route::device_mpi) add(send{{peer.rank, peer.channel_to, at, bytes}});
  }
}

void device_round_writer::deliver() {
  const bool joins_streams = stream_ == stream_id::copy && !round_.receives.empty();
  if (joins_streams) add(wait{stream_id::copy, round_event});
  std::size_t offers = 0;
  for (const device_message& arrived : round_.receives) {
    if (arrived.by == route::peer) add(accept{stream_, offers++, arrived.bytes});
    for (const packed_segment& moved : arrived.segments) {
      is_worth_copying(moved)
          ? add(copy{stream_, start_in_buffer(moved), moved.packed, moved.elements->bytes()})
          : add(unpack{moved.planned.buffer, moved.elements, moved.packed, {}, {}, stream_});
    }
  }
  if (has(route::peer)) add(exchange_receipts{stream_});
  if (!joins_streams) return;
  add(record{stream_id::copy, round_event});
  add(wait{stream_id::compute, round_event});
}

} // namespace dcl::commands
