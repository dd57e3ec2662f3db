#include "runtime/executor/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/executor/merging.hpp"

namespace dcl {

transfer::transfer(const exchange& planned, worker_id self, worker& on, const roster& workers,
                   const std::vector<type>& types, transfer_rules rules)
    : planned_(planned),
      worker_(on),
      types_(types),
      layout_(planned, self, on, workers, types, rules) {
  if (!layout_.is_in_pieces) return;
  downloads_.resize(layout_.sends.size());
  arrivals_.resize(layout_.receives.size());
}

std::byte* transfer::address_of(buffer_id in_place, int64_t first_element, std::size_t offset,
                                const transit& through) const {
  if (in_place == buffer_id::none) return through.data() + offset;
  return worker_[in_place].in_host_memory().value().at(first_element);
}

void transfer::prepare_results() {
  for (const message& next : planned_.sends) {
    for (const parcel& sent : next.parcels) {
      if (sent.merge.how != merge_rule::kind::reduce) continue;
      constant_source identity(identity_of(sent.merge.combined, types_[index_of(sent.buffer)]));
      worker_.write(sent.buffer, sent.elements, identity);
    }
  }
  for (packed_message& next : layout_.receives) {
    for (packed_parcel& awaited : next.parcels) {
      if (awaited.merge.how != merge_rule::kind::changed_bytes) continue;
      const device_buffer& memory = worker_[awaited.buffer];
      const std::byte* values = worker_.passing.read(memory, awaited.elements);
      awaited.before.assign(values, values + awaited.elements.count() * memory.element_bytes());
    }
  }
}

void transfer::stage(lane on) {
  if (planned_.empty()) return;
  lane_ = worker_.hardware.info().works_in_host_memory ? lane::main : on;
  // A collective call wants two addresses, even from a rank that has nothing to send or receive.
  const std::size_t least = layout_.collectives.empty() ? 0 : 1;
  worker_.outgoing.reserve(std::max(layout_.outgoing_bytes, least));
  worker_.incoming.reserve(std::max(layout_.incoming_bytes, least));
  for (packed_message& next : layout_.sends) {
    for (packed_parcel& sent : next.parcels)
      worker_.outgoing.gather(worker_[sent.buffer], sent.elements, sent.offset);
  }
  if (lane_ == lane::side) worker_.hardware.mark();
}

int64_t transfer::start(network& ranks) {
  if (planned_.empty()) return 0;
  device& hardware = worker_.hardware;
  const bool is_in_host_memory = hardware.info().works_in_host_memory;
  if (lane_ == lane::side) hardware.wait_for_mark();
  // This also ends the uploads of the last transfer, whose memory is about to be received into.
  if (is_in_host_memory || layout_.is_in_pieces) hardware.finish(lane_);
  for (std::size_t i = 0; i < layout_.sends.size(); ++i) {
    for (const packed_parcel& sent : layout_.sends[i].parcels)
      worker_.outgoing.download(worker_[sent.buffer], sent.elements, sent.offset, lane_);
    if (layout_.is_in_pieces) downloads_[i] = hardware.end_of(lane_);
  }
  if (!is_in_host_memory && !layout_.is_in_pieces) hardware.finish(lane_);

  for (std::size_t i = 0; i < layout_.receives.size(); ++i) {
    const packed_message& next = layout_.receives[i];
    if (!next.is_direct) continue;
    const network::ticket arrival = ranks.receive(
        next.rank, next.channel,
        address_of(next.in_place, next.first_element, next.lies.offset, worker_.incoming),
        next.lies.bytes, next.lies.strides.get());
    if (layout_.is_in_pieces) arrivals_[i] = arrival;
  }
  for (std::size_t i = 0; i < layout_.sends.size(); ++i) {
    const packed_message& next = layout_.sends[i];
    if (layout_.is_in_pieces) check(downloads_[i].wait(), "copying from the device");
    if (!next.is_direct) continue;
    ranks.send(next.rank, next.channel,
               address_of(next.in_place, next.first_element, next.lies.offset, worker_.outgoing),
               next.lies.bytes, next.lies.strides.get());
  }
  for (const packed_collective& call : layout_.collectives) start_collective(ranks, call);

  std::size_t crossing = 0;
  for (const auto& [rank, bytes] : layout_.crossings) {
    crossing += bytes;
    ranks.recorded.count_message(rank, bytes);
  }
  return static_cast<int64_t>(crossing);
}

void transfer::start_collective(network& ranks, const packed_collective& call) {
  const auto address = [&](const packed_collective::side& side, const transit& through) {
    return address_of(side.first_element ? call.planned.buffer : buffer_id::none,
                      side.first_element.value_or(0), side.offset, through);
  };
  std::byte* from = address(call.outgoing, worker_.outgoing);
  std::byte* to = address(call.incoming, worker_.incoming);
  const std::size_t own_bytes = call.outgoing.by_rank[ranks.rank()].bytes;
  switch (call.planned.is) {
    case collective::kind::broadcast:
      return ranks.rank() == call.root_rank
                 ? ranks.start_broadcast(call.root_rank, from, own_bytes)
                 : ranks.start_broadcast(call.root_rank, to,
                                         call.incoming.by_rank[call.root_rank].bytes);
    case collective::kind::all_gather:
      if (!call.incoming.first_element && own_bytes > 0)
        std::memcpy(to + call.incoming.by_rank[ranks.rank()].offset, from, own_bytes);
      return ranks.start_all_gather(to, call.incoming.by_rank);
    case collective::kind::all_to_all:
      return ranks.start_all_to_all(from, call.outgoing.by_rank, to, call.incoming.by_rank);
    case collective::kind::reduction:
      return ranks.start_reduction(from, call.outgoing.by_rank, to,
                                   types_[index_of(call.planned.buffer)].component,
                                   call.planned.merge.combined);
  }
}

void transfer::forward(network& ranks) {
  // A collective's messages come first, and have no places in line.
  if (!layout_.is_in_pieces || !layout_.collectives.empty()) return;
  for (; uploaded_ < layout_.receives.size(); ++uploaded_) {
    ranks.wait_for(arrivals_[uploaded_]);
    upload(layout_.receives[uploaded_]);
    worker_.hardware.flush(lane_);
  }
}

void transfer::upload(packed_message& arrived) {
  for (packed_parcel& next : arrived.parcels) {
    if (next.merge.how == merge_rule::kind::replace) {
      worker_.incoming.upload(worker_[next.buffer], next.elements, next.offset, lane_);
    } else {
      merge(next);
    }
  }
}

void transfer::deliver() {
  if (layout_.receives.empty()) return;
  for (std::size_t i = std::exchange(uploaded_, 0); i < layout_.receives.size(); ++i)
    upload(layout_.receives[i]);
  if (lane_ == lane::side) worker_.hardware.finish(lane::side);
  for (packed_message& next : layout_.receives) {
    for (packed_parcel& arrived : next.parcels) {
      if (arrived.merge.how != merge_rule::kind::replace) continue;
      worker_.incoming.scatter(worker_[arrived.buffer], arrived.elements, arrived.offset);
    }
  }
}

void transfer::merge(packed_parcel& arrived) {
  const device_buffer& memory = worker_[arrived.buffer];
  std::byte* values = worker_.passing.read(memory, arrived.elements);
  const std::byte* theirs = worker_.incoming.data() + arrived.offset;
  if (arrived.merge.how == merge_rule::kind::reduce) {
    reduce_into(values, theirs, arrived.elements.count(), arrived.merge.combined,
                types_[index_of(arrived.buffer)]);
  } else {
    merge_changed_bytes(values, arrived.before.data(), theirs, arrived.before.size());
    arrived.before = std::vector<std::byte>();
  }
  worker_.passing.write(memory, arrived.elements);
}

} // namespace dcl
