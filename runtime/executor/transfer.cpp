#include "runtime/executor/transfer.hpp"

#include <algorithm>

#include "runtime/executor/merging.hpp"

namespace dcl {
namespace {

bool same_contents(const message& a, const message& b) {
  return std::ranges::equal(a.parcels, b.parcels, [](const parcel& x, const parcel& y) {
    return x.buffer == y.buffer && x.elements == y.elements;
  });
}

std::size_t aligned(std::size_t offset) {
  return (offset + transit_alignment - 1) / transit_alignment * transit_alignment;
}

} // namespace

transfer::transfer(const exchange& planned, worker_id self, worker& on, const roster& workers)
    : planned_(planned), worker_(on) {
  const roster::entry& own = workers.entries[index_of(self)];
  const auto address = [&](packed_message& packed, const message& next, bool sends) {
    const roster::entry& peer = workers.entries[index_of(next.peer)];
    packed.rank = peer.rank;
    packed.channel = (sends ? own : peer).place * most_workers_in_rank + (sends ? peer : own).place;
    packed.crosses_ranks = peer.rank != own.rank;
  };
  for (std::size_t i = 0; i < planned.sends.size(); ++i) {
    // What goes to every reader comes off the device once.
    if (i > 0 && same_contents(planned.sends[i], planned.sends[i - 1])) {
      sends_.push_back(packed_message(sends_.back()));
      sends_.back().parcels.clear();
    } else {
      sends_.push_back(lay_out(planned.sends[i], outgoing_bytes_));
    }
    address(sends_.back(), planned.sends[i], true);
  }
  for (const message& next : planned.receives)
    address(receives_.emplace_back(lay_out(next, incoming_bytes_)), next, false);
}

transfer::packed_message transfer::lay_out(const message& planned, std::size_t& end) {
  packed_message packed{.offset = end};
  for (const parcel& next : planned.parcels) {
    const std::size_t bytes = next.elements.count() * worker_[next.buffer].element_bytes();
    packed.parcels.push_back({&next, selection(next.elements), end + aligned(packed.bytes)});
    packed.bytes = aligned(packed.bytes) + bytes;
    packed.payload += bytes;
  }
  const parcel& first = planned.parcels.front();
  if (worker_.hardware.info().works_in_host_memory && planned.parcels.size() == 1 &&
      first.elements.is_solid() && first.merge.how == merge_rule::kind::replace) {
    packed.in_place = &first;
    packed.parcels.clear();
  } else {
    end += aligned(packed.bytes);
  }
  return packed;
}

std::byte* transfer::address_of(const packed_message& packed, const transit& through) const {
  if (packed.in_place == nullptr) return through.data() + packed.offset;
  return worker_[packed.in_place->buffer].in_host_memory().value().at(
      packed.in_place->elements.bounds().begin);
}

void transfer::prepare_results(const std::vector<type>& types) {
  for (const message& next : planned_.sends) {
    for (const parcel& sent : next.parcels) {
      if (sent.merge.how != merge_rule::kind::reduce) continue;
      constant_source identity(identity_of(sent.merge.combined, types[index_of(sent.buffer)]));
      worker_.write(sent.buffer, sent.elements, identity);
    }
  }
  for (packed_message& next : receives_) {
    for (packed_parcel& awaited : next.parcels) {
      if (awaited.planned->merge.how != merge_rule::kind::changed_bytes) continue;
      const device_buffer& memory = worker_[awaited.planned->buffer];
      const std::byte* values = worker_.passing.read(memory, awaited.elements);
      awaited.before.assign(values, values + awaited.elements.count() * memory.element_bytes());
    }
  }
}

void transfer::stage(lane on) {
  if (planned_.empty()) return;
  lane_ = worker_.hardware.info().works_in_host_memory ? lane::main : on;
  worker_.outgoing.reserve(outgoing_bytes_);
  worker_.incoming.reserve(incoming_bytes_);
  for (packed_message& next : sends_) {
    for (packed_parcel& sent : next.parcels)
      worker_.outgoing.gather(worker_[sent.planned->buffer], sent.elements, sent.offset);
  }
  if (lane_ == lane::side) worker_.hardware.mark();
}

int64_t transfer::start(network& ranks) {
  if (planned_.empty()) return 0;
  device& hardware = worker_.hardware;
  const bool is_in_host_memory = hardware.info().works_in_host_memory;
  if (lane_ == lane::side) hardware.wait_for_mark();
  if (is_in_host_memory) hardware.finish();
  for (const packed_message& next : sends_) {
    for (const packed_parcel& sent : next.parcels) {
      worker_.outgoing.download(worker_[sent.planned->buffer], sent.elements, sent.offset, lane_);
    }
  }
  // This also ends the uploads of the last transfer, whose memory is about to be received into.
  if (!is_in_host_memory) hardware.finish(lane_);

  for (const packed_message& next : receives_)
    ranks.receive(next.rank, next.channel, address_of(next, worker_.incoming), next.bytes);
  std::size_t crossing = 0;
  for (const packed_message& next : sends_) {
    ranks.send(next.rank, next.channel, address_of(next, worker_.outgoing), next.bytes);
    if (!next.crosses_ranks) continue;
    crossing += next.payload;
    ranks.recorded.count_message(next.rank, next.payload);
  }
  return static_cast<int64_t>(crossing);
}

void transfer::deliver(const std::vector<type>& types) {
  if (receives_.empty()) return;
  for (packed_message& next : receives_) {
    for (packed_parcel& arrived : next.parcels) {
      if (arrived.planned->merge.how == merge_rule::kind::replace) {
        worker_.incoming.upload(worker_[arrived.planned->buffer], arrived.elements, arrived.offset,
                                lane_);
      } else {
        merge(arrived, types[index_of(arrived.planned->buffer)]);
      }
    }
  }
  if (lane_ == lane::side) worker_.hardware.finish(lane::side);
  for (packed_message& next : receives_) {
    for (packed_parcel& arrived : next.parcels) {
      if (arrived.planned->merge.how != merge_rule::kind::replace) continue;
      worker_.incoming.scatter(worker_[arrived.planned->buffer], arrived.elements, arrived.offset);
    }
  }
}

void transfer::merge(packed_parcel& arrived, const type& element) {
  const device_buffer& memory = worker_[arrived.planned->buffer];
  std::byte* values = worker_.passing.read(memory, arrived.elements);
  const std::byte* theirs = worker_.incoming.data() + arrived.offset;
  if (arrived.planned->merge.how == merge_rule::kind::reduce) {
    reduce_into(values, theirs, arrived.elements.count(), arrived.planned->merge.combined, element);
  } else {
    merge_changed_bytes(values, arrived.before.data(), theirs, arrived.before.size());
    arrived.before = std::vector<std::byte>();
  }
  worker_.passing.write(memory, arrived.elements);
}

} // namespace dcl
