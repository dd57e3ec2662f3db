#include "tests/runtime/fake/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/context/fixedsize_stack.hpp>
#include <utility>

namespace dcl::fake {
namespace {

constexpr std::size_t word_bytes = 4;

void merge_into(vector_clock& into, const vector_clock& more) {
  into.resize(std::max(into.size(), more.size()));
  for (std::size_t i = 0; i < more.size(); ++i) into[i] = std::max(into[i], more[i]);
}

bool comes_before(const operation& first, const operation& second) {
  if (first.stream < 0) return first.seen_ended < second.issued;
  return first.stream < std::ssize(second.after) &&
         second.after[first.stream] >= first.after[first.stream];
}

bool share_a_word(std::vector<const std::byte*>& a, std::vector<const std::byte*>& b) {
  if (a.empty() || b.empty()) return false;
  if (!std::ranges::is_sorted(a)) std::ranges::sort(a);
  return std::ranges::any_of(b, [&](auto* word) { return std::ranges::binary_search(a, word); });
}

} // namespace

void touched_words::note(std::span<const std::byte> bytes, bool is_write) {
  // Only the trial of a route has such a range, and its first words stand for the rest.
  constexpr std::size_t most_bytes = 1 << 18;
  if (bytes.size() > most_bytes) bytes = bytes.first(64);
  for (std::size_t at = 0; at < bytes.size(); at += word_bytes)
    (is_write ? writes : reads).push_back(&bytes[at]);
}

scheduler::scheduler(int ranks, unsigned seed) : roll_(seed), ranks_(ranks) {
  for (std::int64_t& each : eagerness_) each = roll_.among<std::int64_t>({1, 30, 1000});
}

int scheduler::add_stream(int rank) {
  streams_.push_back({rank});
  return static_cast<int>(streams_.size()) - 1;
}

const operation& scheduler::enqueue(int stream, const char* name,
                                    std::function<void(operation&)> work,
                                    const operation* awaited) {
  stream_state& on = streams_[stream];
  operation& added = begin_transfer(on.rank, name);
  added.stream = stream;
  added.work = std::move(work);
  for (const operation* earlier : {on.last, awaited}) {
    if (earlier != nullptr) merge_into(added.after, earlier->after);
  }
  added.after.resize(streams_.size());
  ++added.after[stream];
  on.waiting.emplace_back(&added, awaited);
  on.last = &added;
  has_ordered_streams_ = has_ordered_streams_ || awaited != nullptr;
  maybe_yield();
  return added;
}

void scheduler::await(const operation& queued) {
  block_until([&] { return queued.has_run; });
  see_run(queued);
}

void scheduler::see_run(const operation& ran) { merge_into(ranks_[running_].known, ran.after); }

operation& scheduler::begin_transfer(int rank, const char* name) {
  return operations_.emplace_back(operation{name, rank, -1, ranks_[rank].known, ++now_});
}

void scheduler::when_delivered(std::vector<operation*> ends, std::function<void()> deliver) {
  deliveries_.push_back({std::move(ends), std::move(deliver)});
}

void scheduler::see_ended(operation& transfer) {
  transfer.seen_ended = std::min(transfer.seen_ended, ++now_);
  merge_into(ranks_[running_].known, transfer.told);
}

void scheduler::block_until(std::function<bool()> holds) {
  ranks_[running_].awaited = std::move(holds);
  boost::context::fiber main = std::move(main_);
  main_ = std::move(main).resume();
}

void scheduler::maybe_yield() {
  if (roll_.one_in(3)) block_until(nullptr);
}

void scheduler::require_order(const std::vector<operation*>& done, operation& ran,
                              touched_words operation::*which) {
  touched_words& own = ran.*which;
  for (operation* other : done) {
    if (comes_before(*other, ran)) continue;
    touched_words& theirs = other->*which;
    if (share_a_word(theirs.writes, own.writes) || share_a_word(theirs.writes, own.reads) ||
        share_a_word(own.writes, theirs.reads)) {
      throw violation(fmt::format("on rank {}, a {} touches bytes that a {} has in flight",
                                  ran.rank, ran.name, other->name));
    }
  }
}

void scheduler::complete(operation& ran) {
  require_order(ranks_[ran.rank].done, ran, &operation::touched);
  if (!ran.shared.reads.empty() || !ran.shared.writes.empty()) {
    require_order(done_on_shared_, ran, &operation::shared);
    done_on_shared_.push_back(&ran);
  }
  ran.has_run = true;
  ranks_[ran.rank].done.push_back(&ran);
}

void scheduler::run_stream(stream_state& ready) {
  operation& next = *ready.waiting.front().first;
  ready.waiting.pop_front();
  if (next.work) next.work(next);
  complete(next);
}

/// Returns false if nothing can happen.
bool scheduler::take_turn() {
  enum actor : std::uint8_t { rank, stream, transfer };
  std::pair<actor, std::size_t> chosen;
  std::int64_t total = 0;
  const auto offer = [&](actor kind, std::size_t index) {
    total += eagerness_[kind];
    if (roll_.between(1, total) <= eagerness_[kind]) chosen = {kind, index};
  };
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    if (ranks_[i].fiber && (!ranks_[i].awaited || ranks_[i].awaited())) offer(rank, i);
  }
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (streams_[i].waiting.empty()) continue;
    const operation* awaited = streams_[i].waiting.front().second;
    if (awaited == nullptr || awaited->has_run) offer(stream, i);
  }
  for (std::size_t i = 0; i < deliveries_.size(); ++i) offer(transfer, i);
  if (total == 0) return false;

  const auto [kind, index] = chosen;
  if (kind == rank) {
    running_ = static_cast<int>(index);
    boost::context::fiber resumed = std::move(ranks_[index].fiber);
    ranks_[index].fiber = std::move(resumed).resume();
  } else if (kind == stream) {
    run_stream(streams_[index]);
  } else {
    const delivery due = std::move(deliveries_[index]);
    deliveries_.erase(deliveries_.begin() + static_cast<std::ptrdiff_t>(index));
    due.deliver();
    for (operation* end : due.ends) complete(*end);
  }
  return true;
}

void scheduler::run(const std::function<void(int)>& rank_main) {
  constexpr std::size_t stack_bytes = 1 << 20;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    ranks_[rank].fiber = {std::allocator_arg, boost::context::fixedsize_stack(stack_bytes),
                          [this, rank, &rank_main](boost::context::fiber&& main) {
                            main_ = std::move(main);
                            try {
                              rank_main(rank);
                            } catch (const std::exception&) {
                              fault_ = std::current_exception();
                            }
                            return std::move(main_);
                          }};
  }
  try {
    while (!fault_ && take_turn()) {
    }
  } catch (const violation&) {
    fault_ = std::current_exception();
  }
  // Ranks that have not ended are unwound now, while all that they use is still there.
  bool have_all_ended = true;
  for (rank_state& each : ranks_) have_all_ended &= !std::exchange(each.fiber, {});
  if (fault_) std::rethrow_exception(fault_);
  if (!have_all_ended) throw violation("some ranks wait for ever");
}

} // namespace dcl::fake
