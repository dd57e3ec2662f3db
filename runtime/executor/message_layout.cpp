#include "runtime/executor/message_layout.hpp"

#include <algorithm>

#include "core/scalars.hpp"
#include "runtime/planner/patterns.hpp"

namespace dcl {
namespace {

using parcels = std::vector<parcel>;

std::size_t aligned(std::size_t offset) {
  return (offset + transit_alignment - 1) / transit_alignment * transit_alignment;
}

bool same_contents(const parcels& a, const parcels& b) {
  return std::ranges::equal(a, b, [](const parcel& x, const parcel& y) {
    return x.buffer == y.buffer && x.elements == y.elements;
  });
}

bool carries(const collective& call, const parcel& carried) {
  return call.buffer == carried.buffer && call.merge == carried.merge;
}

bool lie_end_to_end(const parcels& all) {
  span last;
  return std::ranges::all_of(all, [&](const parcel& next) {
    if (next.elements.empty()) return true;
    const span before = std::exchange(last, next.elements.bounds());
    return before.empty() || before.end == last.begin;
  });
}

/// MPI's `min` and `max` of reals say nothing of NaNs, and it has no operators for structs.
bool mpi_can_reduce(const type& element, reduction combined) {
  return element.fields.empty() && bytes_of(element.component) >= 4 && element.lanes != 3 &&
         (!is_real(element.component) || combined == reduction::add);
}

class layout_writer {
public:
  layout_writer(message_layout& made, worker_id self, worker& on, const roster& workers)
      : made_(made), own_(workers.entries[index_of(self)]), worker_(on), roster_(workers) {}

  void add_direct(const std::vector<message>& planned, bool sends,
                  const std::vector<collective>& calls, bool has_pieces) {
    std::vector<packed_message>& packed = sends ? made_.sends : made_.receives;
    parcels last;
    std::size_t last_begin = 0;
    for (const message& next : planned) {
      parcels direct = next.parcels;
      std::erase_if(direct, [&](const parcel& carried) {
        return std::ranges::any_of(calls, [&](const collective& c) { return carries(c, carried); });
      });
      if (direct.empty()) continue;
      const std::size_t begin = packed.size();
      if (sends && same_contents(direct, last)) {
        // What goes to every reader comes off the device once.
        for (std::size_t i = last_begin; i < begin; ++i) {
          packed.push_back({.lies = packed[i].lies,
                            .in_place = packed[i].in_place,
                            .first_element = packed[i].first_element});
        }
      } else {
        for (const parcels& piece : has_pieces ? pieces_of(direct) : std::vector<parcels>{direct})
          packed.push_back(lay_out(piece, sends, piece.size() == 1 && can_lie_in_place(piece[0])));
      }
      made_.is_in_pieces = made_.is_in_pieces || packed.size() > begin + 1;
      const roster::entry& peer = roster_.entries[index_of(next.peer)];
      for (std::size_t i = begin; i < packed.size(); ++i) {
        packed[i].rank = peer.rank;
        packed[i].channel =
            (sends ? own_ : peer).place * most_workers_in_rank + (sends ? peer : own_).place;
      }
      last = std::move(direct);
      last_begin = begin;
    }
  }

  void add_collective(const exchange& planned, const collective& call) {
    parcels sent = by_rank(planned.sends, call);
    parcels received = by_rank(planned.receives, call);
    const auto any_of = [](const parcels& all) {
      return *std::ranges::max_element(all, {}, [](const parcel& p) { return p.elements.count(); });
    };
    const auto only_own = [&](parcel carried) {
      parcels all(sent.size());
      all[own_.rank] = std::move(carried);
      return all;
    };
    packed_collective packed{call, roster_.entries[index_of(call.root)].rank, {}, {}};
    bool sends_in_place = can_all_lie_in_place(sent, call);
    bool receives_in_place = can_all_lie_in_place(received, call);
    switch (call.is) {
      case collective::kind::all_to_all: break;
      case collective::kind::broadcast: sent = only_own(any_of(sent)); break;
      case collective::kind::all_gather:
        sent = only_own(any_of(sent));
        received[own_.rank] = sent[own_.rank];
        sends_in_place = receives_in_place =
            can_all_lie_in_place(received, call) && lie_end_to_end(received);
        break;
      case collective::kind::reduction:
        // The owner's values are one more contribution, and the total replaces them.
        sent[own_.rank] = any_of(received);
        received = only_own({call.buffer, sent[own_.rank].elements});
        sends_in_place = receives_in_place = false;
        break;
    }
    packed.outgoing = add_side(sent, true, sends_in_place, call);
    packed.incoming = add_side(received, false, receives_in_place, call);
    made_.collectives.push_back(std::move(packed));
  }

private:
  [[nodiscard]] int64_t bytes_of(const parcel& carried, int64_t elements) const {
    return elements * static_cast<int64_t>(worker_[carried.buffer].element_bytes());
  }

  [[nodiscard]] std::vector<parcels> pieces_of(const parcels& whole) const {
    int64_t bytes = 0;
    for (const parcel& next : whole) bytes += bytes_of(next, next.elements.count());
    if (bytes <= piece_bytes) return {whole};
    // With dozens under way at once, Open MPI's shared memory is a third slower.
    constexpr int64_t most_pieces = 4;
    std::vector<parcels> pieces;
    for (const parcel& next : whole) {
      const int64_t count = std::min<int64_t>(
          most_pieces, 1 + bytes_of(next, next.elements.count()) / (piece_bytes / 2));
      for_each_portion(next.elements, next.elements.bounds().size() / count + 1,
                       [&](const region& portion) {
                         pieces.push_back({{next.buffer, portion, next.merge}});
                       });
    }
    return pieces;
  }

  /// MPI moves long runs straight from one rank's buffer to another's. Short ones it packs more
  /// slowly than dcl does.
  [[nodiscard]] bool can_lie_in_place(const parcel& carried) const {
    if (!worker_.hardware.info().works_in_host_memory ||
        carried.merge.how != merge_rule::kind::replace)
      return false;
    if (carried.elements.is_solid()) return true;
    constexpr std::size_t most_blocks = 256;
    constexpr int64_t least_run = 512;
    constexpr int64_t least_bytes = 1 << 14;
    const int64_t bytes = bytes_of(carried, carried.elements.count());
    if (bytes < least_bytes || bytes > static_cast<int64_t>(largest_message)) return false;
    const std::vector<block> blocks = blocks_of(carried.elements);
    int64_t runs = 0;
    for (const block& next : blocks) runs += next.runs;
    return blocks.size() <= most_blocks && bytes / runs >= least_run;
  }

  [[nodiscard]] bool can_all_lie_in_place(const parcels& all, const collective& call) const {
    span reach;
    for (const parcel& next : all) {
      if (next.elements.empty()) continue;
      const bool may_have_gaps = call.is == collective::kind::all_to_all;
      if (!can_lie_in_place(next) || (!may_have_gaps && !next.elements.is_solid())) return false;
      reach = hull(reach, next.elements.bounds());
    }
    return !reach.empty() && bytes_of({call.buffer, {}}, reach.size()) <= INT32_MAX;
  }

  packed_message lay_out(const parcels& carried, bool sends, bool in_place, bool aligns = true) {
    const parcel& first = carried.front();
    if (in_place) {
      const std::size_t element_bytes = worker_[first.buffer].element_bytes();
      return {.lies = {0, first.elements.count() * element_bytes,
                       first.elements.is_solid()
                           ? nullptr
                           : pattern_of(blocks_of(first.elements), element_bytes)},
              .in_place = first.buffer,
              .first_element = first.elements.bounds().begin};
    }
    std::size_t& end = sends ? made_.outgoing_bytes : made_.incoming_bytes;
    packed_message packed{.lies = {aligns ? aligned(end) : end}};
    end = packed.lies.offset;
    for (const parcel& next : carried) {
      if (aligns) end = aligned(end);
      packed.parcels.push_back({next.buffer, next.merge, selection(next.elements), end});
      end += bytes_of(next, next.elements.count());
    }
    packed.lies.bytes = end - packed.lies.offset;
    return packed;
  }

  [[nodiscard]] parcels by_rank(const std::vector<message>& planned, const collective& call) const {
    parcels all(roster_.entries.size());
    for (const message& next : planned) {
      for (const parcel& carried : next.parcels) {
        if (carries(call, carried)) all[roster_.entries[index_of(next.peer)].rank] = carried;
      }
    }
    return all;
  }

  /// The parcels lie one after another with no padding, as a reduction needs.
  packed_collective::side add_side(const parcels& all, bool sends, bool in_place,
                                   const collective& call) {
    packed_collective::side side{std::nullopt, std::vector<stretch>(all.size())};
    int64_t first = INT64_MAX;
    for (const parcel& next : all) {
      if (!next.elements.empty()) first = std::min(first, next.elements.bounds().begin);
    }
    if (in_place && first != INT64_MAX) side.first_element = first;
    std::size_t& end = sends ? made_.outgoing_bytes : made_.incoming_bytes;
    end = aligned(end);
    side.offset = end;
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      if (all[rank].elements.empty()) continue;
      packed_message packed = lay_out({all[rank]}, sends, in_place, false);
      side.by_rank[rank] = packed.lies;
      side.by_rank[rank].offset = in_place ? bytes_of(all[rank], packed.first_element - first)
                                           : packed.lies.offset - side.offset;
      packed.is_direct = false;
      const bool is_own_share =
          !sends && rank == own_.rank && call.is == collective::kind::all_gather;
      if (!in_place && !is_own_share)
        (sends ? made_.sends : made_.receives).push_back(std::move(packed));
    }
    return side;
  }

  message_layout& made_;
  const roster::entry& own_;
  worker& worker_;
  const roster& roster_;
};

} // namespace

message_layout::message_layout(const exchange& planned, worker_id self, worker& on,
                               const roster& workers, const std::vector<type>& types,
                               transfer_rules rules) {
  if (planned.empty()) return;
  std::vector<collective> calls = planned.collectives;
  std::erase_if(calls, [&](const collective& call) {
    return !rules.has_collectives ||
           (call.is == collective::kind::reduction &&
            !mpi_can_reduce(types[index_of(call.buffer)], call.merge.combined));
  });
  layout_writer writer(*this, self, on, workers);
  for (const collective& call : calls) writer.add_collective(planned, call);
  writer.add_direct(planned.sends, true, calls, rules.has_pieces);
  writer.add_direct(planned.receives, false, calls, rules.has_pieces);

  for (const message& next : planned.sends) {
    const int rank = workers.entries[index_of(next.peer)].rank;
    if (rank == workers.entries[index_of(self)].rank) continue;
    std::size_t& bytes = crossings.emplace_back(rank, 0).second;
    for (const parcel& sent : next.parcels)
      bytes += sent.elements.count() * on[sent.buffer].element_bytes();
  }
}

} // namespace dcl
