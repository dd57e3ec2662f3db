#include "runtime/platform/cuda_driver/events.hpp"

#include <bit>
#include <cmath>

#include "runtime/platform/trace/recorder.hpp"

namespace dcl::cuda_driver {

stream_point::stream_point(const context& in, stream_handle on, bool is_timed) : in(in) {
  constexpr unsigned without_timing = 2;
  const driver_api& api = in.enter();
  check(api.create_event(&recorded, is_timed ? 0 : without_timing), "making an event");
  check(api.record_event(recorded, on), "recording an event");
}

stream_point::~stream_point() { in.enter().destroy_event(recorded); }

std::int64_t stream_point::nanoseconds_since(const stream_point& earlier) const {
  float milliseconds = 0;
  check(in.enter().milliseconds_between(&milliseconds, earlier.recorded, recorded),
        "timing a command");
  return std::llround(1e6 * milliseconds);
}

stream_clock::stream_clock(const context& in, stream_handle on) {
  const std::shared_ptr<std::byte> word = in.allocate_pinned(sizeof *ended);
  ended = {word, new (word.get()) std::atomic<std::uint64_t>(0)};
  origin_ = std::make_shared<stream_point>(in, on, true);
  check(in.enter().synchronize_event(origin_->recorded), "making a stream");
  origin_time_ = trace::clock_now();
}

std::int64_t stream_clock::time_of(const std::shared_ptr<const stream_point>& point) {
  constexpr std::int64_t longest_interval = 100'000'000;
  const std::int64_t time = origin_time_ + point->nanoseconds_since(*origin_);
  if (time - origin_time_ > longest_interval) {
    origin_ = point;
    origin_time_ = time;
  }
  return time;
}

command_event::command_event(const context& in, stream_handle on,
                             std::shared_ptr<stream_clock> clock)
    : in_(in), on_(on), clock_(std::move(clock)) {
  if (!clock_) return;
  queued_at_ = trace::clock_now();
  start_ = std::make_shared<stream_point>(in, on, true);
}

void command_event::close() {
  end_ = std::make_shared<stream_point>(in_, on_, clock_ != nullptr);
  if (!clock_) return;
  number_ = ++clock_->queued;
  check(driver().write_value(on_, std::bit_cast<device_address>(clock_->ended.get()), number_, 0),
        "recording an event");
}

bool command_event::is_complete() const { return clock_ ? *clock_->ended >= number_ : has_ended(); }

bool command_event::has_ended() const { return in_.enter().query_event(end()) != code::not_ready; }

void command_event::synchronize() const {
  check(in_.enter().synchronize_event(end()), "running a kernel");
}

backend::event::timestamps command_event::times() const {
  synchronize();
  const std::int64_t started = clock_->time_of(start_);
  return {queued_at_, started, started + end_->nanoseconds_since(*start_)};
}

} // namespace dcl::cuda_driver
