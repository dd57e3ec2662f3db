#include "tests/runtime/fake/fake_transport.hpp"

#include <algorithm>

#include "runtime/planning/commands/merging.hpp"

namespace dcl::fake {
namespace {

using runs = fabric::runs;

runs runs_of(const std::byte* data, std::size_t bytes, const regions::selection* strides) {
  auto* first = const_cast<std::byte*>(data);
  if (strides == nullptr) return {{first, bytes}};
  runs all;
  const auto each = static_cast<int64_t>(strides->element_bytes);
  regions::for_each_run(strides->blocks, [&](span run) {
    all.emplace_back(first + (run.begin - strides->blocks.front().begin) * each, run.size() * each);
  });
  return all;
}

runs runs_of(const std::byte* data, const regions::stretch& share) {
  return runs_of(data + share.offset, share.bytes, share.strides.get());
}

std::vector<std::byte> contents_of(const runs& all) {
  std::vector<std::byte> joined;
  for (const std::span<std::byte> run : all) joined.insert(joined.end(), run.begin(), run.end());
  return joined;
}

std::vector<std::byte> read(operation& by, const runs& from) {
  for (const std::span<std::byte> run : from) by.touched.note(run, false);
  return contents_of(from);
}

void write(operation& by, const runs& to, std::span<const std::byte> values) {
  for (const std::span<std::byte> run : to) {
    if (run.size() > values.size()) throw violation("a message is shorter than its receive");
    by.touched.note(run, true);
    std::ranges::copy(values.first(run.size()), run.begin());
    values = values.subspan(run.size());
  }
  if (!values.empty()) throw violation("a message is longer than its receive");
}

void deliver_call(const std::map<int, fabric::call_part>& parts) {
  for (const auto& [to, receiver] : parts) {
    std::vector<std::byte> total;
    for (const auto& [from, sender] : parts) {
      const std::vector<std::byte> values = read(*sender.of, sender.sent[to]);
      if (!receiver.combined) {
        write(*receiver.of, receiver.received[from], values);
      } else if (from == 0) {
        total = values;
      } else {
        const auto [type, combined] = *receiver.combined;
        commands::reduce_into(total, values.data(), combined, {{type}}, bytes_of(type));
      }
    }
    if (receiver.combined) write(*receiver.of, receiver.received.front(), total);
  }
}

} // namespace

operation& rank_transport::begin(const char* name) {
  fabric_.cluster.maybe_yield();
  return *under_way_.emplace_back(&fabric_.cluster.begin_transfer(rank_, name));
}

void rank_transport::match(std::array<int, 3> route, bool is_send, fabric::message_end own) {
  auto& [sends, receives] = fabric_.unmatched[route];
  (is_send ? sends : receives).push_back(std::move(own));
  if (sends.empty() || receives.empty()) return;
  fabric_.cluster.when_delivered({sends.front().of, receives.front().of},
                                 [from = sends.front(), to = receives.front()] {
                                   if (read(*from.of, from.bytes) != from.offered)
                                     throw violation("a message has changed since it was sent");
                                   write(*to.of, to.bytes, from.offered);
                                   to.of->told = from.of->after;
                                 });
  sends.pop_front();
  receives.pop_front();
}

void rank_transport::send(int to, int channel, const std::byte* data, std::size_t bytes,
                          const regions::selection* strides) {
  fabric_.strided_messages += strides != nullptr ? 1 : 0;
  const runs sent = runs_of(data, bytes, strides);
  match({rank_, to, channel}, true, {&begin("send"), sent, contents_of(sent)});
}

/// The scheduler cannot see the host's own reads, so one that comes too early is given garbage.
comm::transport::ticket rank_transport::receive(int from, int channel, std::byte* data,
                                                std::size_t bytes,
                                                const regions::selection* strides) {
  const runs awaited = runs_of(data, bytes, strides);
  for (const std::span<std::byte> run : awaited) std::ranges::fill(run, std::byte{0xEE});
  match({from, rank_, channel}, false, {&begin("receive"), awaited});
  return ticket{under_way_.size()};
}

fabric::call_part rank_transport::begin_call(const char* name) {
  ++fabric_.collectives[name];
  return {&begin(name), std::vector<runs>(fabric_.ranks), std::vector<runs>(fabric_.ranks)};
}

void rank_transport::join(fabric::call_part own) {
  std::map<int, fabric::call_part>& parts = fabric_.calls[calls_++];
  parts[rank_] = std::move(own);
  if (std::ssize(parts) < fabric_.ranks) return;
  std::vector<operation*> ends;
  for (const auto& [rank, part] : parts) {
    if (std::string_view(part.of->name) != parts[0].of->name)
      throw violation("ranks make different collective calls");
    ends.push_back(part.of);
  }
  fabric_.cluster.when_delivered(ends, [&parts] { deliver_call(parts); });
}

void rank_transport::start_broadcast(int root, std::byte* data, std::size_t bytes) {
  fabric::call_part own = begin_call("broadcast");
  if (rank_ == root) {
    own.sent.assign(fabric_.ranks, {{data, bytes}});
    own.sent[root].clear();
  } else {
    own.received[root] = {{data, bytes}};
  }
  join(std::move(own));
}

void rank_transport::start_all_gather(std::byte* data, std::span<const regions::stretch> shares) {
  fabric::call_part own = begin_call("all-gather");
  for (int other = 0; other < fabric_.ranks; ++other) {
    if (other == rank_) continue;
    own.sent[other] = runs_of(data, shares[rank_]);
    own.received[other] = runs_of(data, shares[other]);
  }
  join(std::move(own));
}

void rank_transport::start_all_to_all(const std::byte* from, std::span<const regions::stretch> sent,
                                      std::byte* to, std::span<const regions::stretch> received) {
  fabric::call_part own = begin_call("all-to-all");
  for (int other = 0; other < fabric_.ranks; ++other) {
    own.sent[other] = runs_of(from, sent[other]);
    own.received[other] = runs_of(to, received[other]);
  }
  join(std::move(own));
}

void rank_transport::start_reduction(const std::byte* contributions,
                                     std::span<const regions::stretch> shares, std::byte* total,
                                     scalar component, reduction combined) {
  fabric::call_part own = begin_call("reduction");
  for (int other = 0; other < fabric_.ranks; ++other)
    own.sent[other] = runs_of(contributions, shares[other]);
  own.received.front() = {{total, shares[rank_].bytes}};
  own.combined = {component, combined};
  join(std::move(own));
}

void rank_transport::wait_for(ticket last) {
  const auto awaited =
      std::span(under_way_).first(std::min(static_cast<std::size_t>(last), under_way_.size()));
  fabric_.cluster.block_until([&] { return std::ranges::all_of(awaited, &operation::has_run); });
  for (operation* ended : awaited) fabric_.cluster.see_ended(*ended);
}

bool rank_transport::done() {
  fabric_.cluster.maybe_yield();
  if (!std::ranges::all_of(under_way_, &operation::has_run)) return false;
  wait();
  return true;
}

void rank_transport::wait() {
  wait_for(ticket{under_way_.size()});
  under_way_.clear();
}

void rank_transport::least(std::span<std::int64_t> values) {
  auto& given = fabric_.values_for_least[leasts_++];
  given.emplace_back(values.begin(), values.end());
  fabric_.cluster.block_until([&] { return std::ssize(given) == fabric_.ranks; });
  for (const std::vector<std::int64_t>& of_rank : given)
    std::ranges::transform(values, of_rank, values.begin(), std::ranges::min);
}

} // namespace dcl::fake
