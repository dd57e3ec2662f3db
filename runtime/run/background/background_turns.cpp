#include "runtime/run/background/background_turns.hpp"

#include <algorithm>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>

namespace dcl::background {
namespace {

/// A driver may compile a kernel on it. Pages are committed only when they are used.
constexpr std::size_t stack_bytes = 64 << 20;

} // namespace

background_turns::background_turns(comm::network& ranks, executor::executor& foreground,
                                   std::function<void()> work, std::function<bool()> is_stalled)
    : ranks_(ranks),
      foreground_(foreground),
      work_(std::move(work)),
      is_stalled_(std::move(is_stalled)) {
  other_ = boost::context::fiber(std::allocator_arg,
                                 boost::context::protected_fixedsize_stack(stack_bytes),
                                 [this](boost::context::fiber&& caller) {
                                   other_ = std::move(caller);
                                   while (!fault_) {
                                     try {
                                       work_();
                                     } catch (const std::exception&) {
                                       fault_ = std::current_exception();
                                     }
                                     --work_left_;
                                     pause();
                                   }
                                   return std::move(other_);
                                 });
  ranks_.on_wait = [this](trace::instant since, bool has_ended) { on_wait(since, has_ended); };
}

background_turns::~background_turns() { ranks_.on_wait = nullptr; }

void background_turns::pause() {
  boost::context::fiber next = std::move(other_);
  other_ = std::move(next).resume();
}

void background_turns::resume() {
  if (!has_work()) return;
  const trace::instant began = trace::clock_now();
  pause();
  seconds_on_host_ += trace::seconds_since(began);
}

/// The foreground should not wait for more than a small part of what it then does.
double background_turns::short_slice() const {
  return std::clamp(0.12 * burst_seconds_, 100e-6, long_slice);
}

void background_turns::open(double seconds, double sure_seconds) {
  std::vector<backend::event_ptr> after;
  for (std::size_t id = 0; id < foreground_.workers().local.size(); ++id)
    after.push_back(foreground_.device_at(id).start_all());
  // One stretch, such as a kernel's first launch or a short read, says little of the next.
  if (!is_open_)
    burst_seconds_ = std::clamp(trace::seconds_since(closed_at_), 0.9 * burst_seconds_,
                                1.2 * burst_seconds_ + 1e-5);
  is_open_ = true;
  slices_.open(seconds, sure_seconds, std::move(after));
}

void background_turns::come_back() {
  if (const std::optional<trace::instant> since = std::exchange(away_since_, {})) {
    if (const double pause = trace::seconds_since(*since); pause >= fleeting_seconds(short_slice()))
      pauses_.add(pause);
  }
  if (!std::exchange(is_open_, false)) return;
  slices_.close();
  closed_at_ = trace::clock_now();
}

void background_turns::go_away() {
  if (slices_.is_idle()) resume();
  if (has_work()) open(short_slice(), pauses_.sure_seconds());
  // Only now, as the slices may have taken this thread's core for a while.
  away_since_ = trace::clock_now();
}

/// Most waits for a halo are over before a slice would be.
void background_turns::on_wait(trace::instant since, bool has_ended) {
  if (has_ended) return come_back();
  if (!has_work() || (!is_open_ && trace::seconds_since(since) < short_slice())) return;
  try {
    if (!is_open_) open(short_slice());
  } catch (const std::exception&) {
    fault_ = std::current_exception();
  }
  if (slices_.is_idle()) resume();
}

void background_turns::serve(double most_seconds) {
  if (slices_.is_idle()) resume();
  check();
  ranks_.poll();
  if (!slices_.is_idle()) return slices_.wait_until_idle(most_seconds);
  // The background waits for other ranks, on its own time.
  const trace::instant began = trace::clock_now();
  std::this_thread::yield();
  seconds_on_host_ += trace::seconds_since(began);
}

void background_turns::wait_until(const std::function<bool()>& holds) {
  check();
  if (holds()) return;
  const trace::instant began = trace::clock_now();
  foreground_.flush();
  open(long_slice);
  while (!holds()) serve(long_slice / 2);
  check();
  come_back();
  seconds_waited_ += trace::seconds_since(began);
}

void background_turns::settle_debt() {
  const double passed = trace::seconds_since(settled_at_);
  settled_at_ = trace::clock_now();
  const double used = slices_.done().seconds + seconds_on_host_;
  owed_seconds_ += share * passed - (used - std::exchange(used_when_settled_, used));
  // Neither side may save up for long.
  constexpr double memory = 0.05;
  owed_seconds_ =
      has_work() ? std::clamp(owed_seconds_, -share * memory, memory + 2 * share * passed) : 0;
}

void background_turns::between_steps() {
  check();
  if (share == 0 && owed_seconds_ == 0) {
    settled_at_ = trace::clock_now();
    return;
  }
  settle_debt();
  constexpr double least_debt = 1e-3;
  if (owed_seconds_ < least_debt) return;
  open(std::min(owed_seconds_ / 2, long_slice));
  // The block may be waiting for a rank that is in its host's code, and waits there for this one.
  const double patience_ends = seconds_on_host_ + least_debt;
  while (owed_seconds_ > 0 && seconds_on_host_ < patience_ends) {
    serve(std::min(owed_seconds_, long_slice));
    settle_debt();
  }
  come_back();
}

} // namespace dcl::background
