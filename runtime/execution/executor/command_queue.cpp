#include "runtime/execution/executor/command_queue.hpp"

#include <cstring>

#include "runtime/execution/executor/breaches.hpp"
#include "runtime/execution/executor/launching.hpp"

namespace dcl::executor {
namespace {

using commands::area;

template <typename Value>
Value& grown_to_hold(std::vector<Value>& values, std::size_t index) {
  if (index >= values.size()) values.resize(index + 1);
  return values[index];
}

} // namespace

std::byte* command_queue::resources::address_of(const commands::location& at) const {
  if (is_on_host(at.in)) return on_host[index_of(at.in)].data() + at.offset;
  if (at.in != area::buffer) return memory_of(at).memory.address() + at.offset;
  return on[at.buffer].in_host_memory().value().at(static_cast<int64_t>(at.offset));
}

device::memory_place command_queue::resources::memory_of(const commands::location& at) const {
  if (at.in == area::outbox) return {link.outbox(), at.offset};
  if (at.in == area::accepted) return {link.accepted().memory, link.accepted().offset + at.offset};
  if (at.in != area::buffer) return {on_device[index_of(at.in)].memory(), at.offset};
  return {on[at.buffer].memory(), on[at.buffer].offset_of(static_cast<int64_t>(at.offset))};
}

command_queue::command_queue(const worker_list& workers, std::deque<peer_link>& links,
                             comm::transport& ranks)
    : workers_(workers), transport_(ranks) {
  for (const auto& on : workers) resources_.push_back({*on, links[on->local_id]});
}

void command_queue::issue(const commands::command_list& list, const invocation& current,
                          launch_runner* runner) {
  current_ = &current;
  runner_ = runner;
  for (const commands::command& next : list.commands)
    std::visit([&](const auto& does) { issue(resources_[next.local_id], does); }, next.does);
  for (const auto& [rank, bytes] : list.crossings) {
    bytes_sent_ += static_cast<int64_t>(bytes);
    transport_.recorded.count_message(rank, bytes);
  }
}

void command_queue::issue(resources& of, const commands::launch& launched) {
  kernels::device_kernel& kernel = kernel_for(of.on, *current_, launched.is_piece);
  for (const group_box& groups : launched.groups) run_groups(kernel, *current_->planned, groups);
}

void command_queue::issue(resources& /*of*/, const commands::delegate& delegated) {
  runner_->run(workers_, *current_);
  if (delegated.is_awaited) runner_->flush();
}

void command_queue::issue(resources& of, const commands::reserve& reserved) {
  is_on_host(reserved.in)
      ? of.on_host[index_of(reserved.in)].reserve(of.on.device, reserved.bytes)
      : of.on_device[index_of(reserved.in)].reserve(of.on.device, reserved.bytes);
}

void command_queue::issue(resources& of, const commands::load& loaded) {
  of.on.host.write(of.on[loaded.buffer], loaded.elements, *current_->sources[loaded.source]);
}

void command_queue::issue(resources& of, const commands::fill& filled) {
  regions::constant_source value(filled.element);
  of.on.host.write(of.on[filled.buffer], filled.elements, value);
}

void command_queue::issue(resources& of, const commands::pack& packed) {
  const auto& [buffer, elements, to] = packed;
  is_on_host(to.in) ? of.on.packs.pack(of.on[buffer], *elements, of.address_of(to))
                    : of.on.packs.pack(of.on[buffer], *elements, of.memory_of(to));
}

void command_queue::issue(resources& of, const commands::unpack& unpacked) {
  const auto& [buffer, elements, from, merge, before, stream] = unpacked;
  if (stream == commands::stream_id::copy)
    return of.on.packs.unpack_beside(of.memory_of(from), *elements, of.on[buffer]);
  const device::breach_watch::wording conflict = merge.how == planner::merge_rule::kind::changes
                                                     ? conflicting_stores(of.on, *current_, buffer)
                                                     : nullptr;
  if (is_on_host(from.in)) {
    of.on.packs.unpack(of.address_of(from), *elements, of.on[buffer], merge, of.address_of(before),
                       conflict);
  } else {
    of.on.packs.unpack(of.memory_of(from), *elements, of.on[buffer], merge, before.offset,
                       conflict);
  }
}

void command_queue::issue(resources& of, const commands::copy& copied) {
  const auto& [stream, to, from, bytes] = copied;
  if (!is_on_host(to.in) && !is_on_host(from.in)) {
    of.on.device.copy(stream, of.memory_of(to), of.memory_of(from), bytes);
  } else if (!is_on_host(to.in)) {
    const auto [memory, offset] = of.memory_of(to);
    of.on.device.upload(stream, memory, offset, {of.address_of(from), bytes});
  } else if (!is_on_host(from.in)) {
    const auto [memory, offset] = of.memory_of(from);
    of.on.device.download(stream, {of.address_of(to), bytes}, memory, offset);
  } else {
    std::memcpy(of.address_of(to), of.address_of(from), bytes);
  }
}

void command_queue::issue(resources& of, const commands::send& sent) {
  transport_.send(sent.rank, sent.channel, of.address_of(sent.at), sent.bytes, sent.strides.get());
}

void command_queue::issue(resources& of, const commands::receive& received) {
  const comm::transport::ticket started =
      transport_.receive(received.rank, received.channel, of.address_of(received.at),
                         received.bytes, received.strides.get());
  if (received.number) grown_to_hold(of.receives, *received.number) = started;
}

void command_queue::issue(resources& of, const commands::claim_outbox& claimed) {
  of.link.claim_outbox(claimed.bytes);
}

void command_queue::issue(resources& of, const commands::offer& offered) { of.link.offer(offered); }

void command_queue::issue(resources& of, const commands::expect_offers& expected) {
  of.link.expect_offers(expected);
}

void command_queue::issue(resources& of, const commands::accept& accepted) {
  of.link.accept(accepted.on, accepted.number);
}

void command_queue::issue(resources& of, const commands::exchange_receipts& exchanged) {
  of.link.exchange_receipts(exchanged.on);
}

void command_queue::issue(resources& of, const commands::start_collective& call) {
  std::byte* from = of.address_of(call.outgoing.at);
  std::byte* to = of.address_of(call.incoming.at);
  const int root = call.root_rank;
  switch (call.planned.is) {
    case planner::collective::kind::broadcast:
      return call.own_rank == root
                 ? transport_.start_broadcast(root, from, call.outgoing.by_rank[root].bytes)
                 : transport_.start_broadcast(root, to, call.incoming.by_rank[root].bytes);
    case planner::collective::kind::all_gather:
      return transport_.start_all_gather(to, call.incoming.by_rank);
    case planner::collective::kind::all_to_all:
      return transport_.start_all_to_all(from, call.outgoing.by_rank, to, call.incoming.by_rank);
    case planner::collective::kind::reduction:
      return transport_.start_reduction(
          from, call.outgoing.by_rank, to,
          call.planned.merge.reduced(of.on[call.planned.buffer].element()).component,
          call.planned.merge.combined);
  }
}

void command_queue::issue(resources& /*of*/, const commands::progress& /*progressed*/) {
  transport_.done();
}

void command_queue::issue(resources& of, const commands::await_messages& awaited) {
  if (transport_.done()) return;
  release_held(workers_);
  // Waiting for messages spins, and would take a core from a CPU device.
  for (const auto& on : workers_) {
    if (on->device.can().uses_host_cores) on->device.finish();
  }
  awaited.receive ? transport_.wait_for(of.receives[*awaited.receive]) : transport_.wait();
}

void command_queue::issue(resources& of, const commands::record& recorded) {
  grown_to_hold(of.events, recorded.event) = of.on.device.stream(recorded.on).record();
}

void command_queue::issue(resources& of, const commands::wait& awaited) {
  of.on.device.stream(awaited.on).wait_for(*of.events[awaited.event]);
}

void command_queue::issue(resources& of, const commands::flush& flushed) {
  of.on.device.stream(flushed.on).flush();
}

void command_queue::issue(resources& of, const commands::synchronize& awaited) {
  release_held(workers_);
  of.on.device.finish(awaited.on);
}

void command_queue::issue(resources& of, const commands::await_event& awaited) {
  release_held(workers_);
  of.on.device.synchronize(*of.events[awaited.event]);
}

} // namespace dcl::executor
