#include "runtime/execution/executor/peer_link.hpp"

namespace dcl::executor {
namespace {

template <typename Note>
void send_note(comm::transport& ranks, const commands::peer_end& to, const Note& sent) {
  ranks.send(to.rank, to.channel_to, std::as_bytes(std::span(&sent, 1)).data(), sizeof sent,
             nullptr);
}

template <typename Note>
void receive_notes(comm::transport& ranks, const std::vector<commands::peer_end>& from,
                   std::vector<Note>& into) {
  into.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    ranks.receive(from[i].rank, from[i].channel_from,
                  std::as_writable_bytes(std::span(&into[i], 1)).data(), sizeof(Note), nullptr);
  }
}

} // namespace

void peer_link::share() {
  backend::device& driver = device_.driver();
  constexpr std::size_t first_bytes = 1 << 12;
  for (own_outbox& each : outboxes_) each = {driver.share_memory(first_bytes), first_bytes, {}};
  taken_.held = driver.share_counter();
  packed_.held = driver.share_counter();
  device_.attend_to(*this);
}

void peer_link::close() {
  waits_.clear();
  opened_counters_.clear();
  opened_memory_.clear();
}

void peer_link::drop_ended_waits() {
  while (!waits_.empty() && waits_.front().awaited->has_reached(waits_.front().value))
    waits_.pop_front();
}

bool peer_link::has_any() {
  drop_ended_waits();
  return !waits_.empty();
}

bool peer_link::own_counter::has_reached(std::uint64_t awaited) const {
  return awaited == 0 || held.object->has_reached(awaited);
}

/// A rank whose own device is behind does not poll, so that a roll call names it.
template <typename Condition>
void peer_link::attend_while(const backend::event& awaited, Condition holds) {
  for (unsigned tries = 1; holds() && !awaited.has_ended(); ++tries) {
    if (tries % 64 == 0 && has_any() && packed_.has_reached(waits_.front().packed) &&
        taken_.has_reached(waits_.front().taken))
      transport_.poll();
  }
  trace::own_whereabouts->note_progress();
}

void peer_link::attend(const backend::event& awaited) {
  attend_while(awaited, [&] { return has_any(); });
}

peer_link::promise peer_link::raise(own_counter& raised, commands::stream_id on) {
  // A host that ran further ahead would fill the driver's queue, and then sleep inside it.
  constexpr std::uint64_t most_rounds_ahead = 8;
  const auto is_behind = [&] {
    return !raised.has_reached(raised.value - std::min(raised.value, most_rounds_ahead));
  };
  if (is_behind()) attend_while(*device_.stream(on).record(), is_behind);
  device_.stream(on).raise(*raised.held.object, ++raised.value);
  return {raised.held.name, raised.value};
}

void peer_link::wait_for(const promise& made, commands::stream_id on) {
  std::unique_ptr<backend::counter>& opened = opened_counters_[made.counter];
  // The first wait is always queued, so that the trial of the route has one.
  if (opened && opened->has_reached(made.value)) return;
  if (!opened) opened = device_.driver().open_counter(made.counter);
  device_.stream(on).wait_until(*opened, made.value);
  drop_ended_waits();
  waits_.push_back({opened.get(), made.value, packed_.value, taken_.value});
}

void peer_link::claim_outbox(std::size_t bytes) {
  const bool is_shared = packed_.held.object != nullptr;
  if (is_shared) current_ = 1 - current_;
  own_outbox& claimed = outboxes_[current_];
  for (const promise& receipt : claimed.receipts) wait_for(receipt, commands::stream_id::compute);
  claimed.receipts.clear();
  if (bytes <= claimed.bytes) return;
  // Doubling keeps all that is outgrown smaller than what is in use.
  claimed.bytes = std::max(bytes, 2 * claimed.bytes);
  try {
    if (is_shared) {
      outgrown_.push_back(std::move(claimed.memory.object));
      claimed.memory = device_.driver().share_memory(claimed.bytes);
    } else {
      claimed.memory.object = device_.allocate(claimed.bytes);
    }
  } catch (const run_error& error) {
    throw run_error(std::string(error.what()) +
                    "\nThe memory was for messages, which need less of it with DCL_ROUTE=staged.");
  }
}

void peer_link::offer(const commands::offer& offered) {
  const promise packed = raise(packed_, commands::stream_id::compute);
  if (waits_for_packing_) device_.finish();
  offers_sent_.clear();
  for (const commands::offer::message& next : offered.messages) {
    offers_sent_.push_back({packed, outboxes_[current_].memory.name, next.offset});
    readers_.push_back(next.to);
  }
  for (std::size_t i = 0; i < readers_.size(); ++i)
    send_note(transport_, readers_[i], offers_sent_[i]);
}

void peer_link::expect_offers(const commands::expect_offers& expected) {
  senders_ = expected.from;
  receive_notes(transport_, senders_, offers_received_);
}

void peer_link::accept(commands::stream_id on, std::size_t number) {
  const offer_note& note = offers_received_[number];
  backend::memory_ptr& opened = opened_memory_[note.outbox];
  if (!opened) opened = device_.driver().open_memory(note.outbox);
  accepted_ = opened.get();
  accepted_offset_ = note.offset;
  wait_for(note.packed, on);
}

void peer_link::exchange_receipts(commands::stream_id on) {
  if (!senders_.empty()) receipt_sent_ = raise(taken_, on);
  for (const commands::peer_end& sender : senders_) send_note(transport_, sender, receipt_sent_);
  if (!readers_.empty()) receive_notes(transport_, readers_, outboxes_[current_].receipts);
  forget_round();
}

void peer_link::forget_round() {
  senders_.clear();
  readers_.clear();
}

} // namespace dcl::executor
