// CUDA's events behind the back-end interface, with times on the host's clock.
#pragma once

#include <atomic>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"

namespace dcl::cuda_driver {

/// One of the driver's events, recorded as it is made.
class stream_point : public backend::handle {
public:
  stream_point(const context& in, stream_handle on, bool is_timed);
  ~stream_point() override;

  /// Both are timed and complete.
  [[nodiscard]] std::int64_t nanoseconds_since(const stream_point& earlier) const;

  const context in;
  event_handle recorded = nullptr;
};

/// What a timed stream shares with its events.
struct stream_clock {
  stream_clock(const context& in, stream_handle on);

  /// On the host's clock, for a point that is complete.
  std::int64_t time_of(const std::shared_ptr<const stream_point>& point);

  /// The stream's timed commands that have been queued, and those that have ended. The GPU writes
  /// the second, in pinned memory, where it can still be read after a crash.
  std::uint64_t queued = 0;
  std::shared_ptr<std::atomic<std::uint64_t>> ended;

private:
  /// The driver measures in single precision, so this is kept recent.
  std::shared_ptr<const stream_point> origin_;
  std::int64_t origin_time_ = 0;
};

class command_event final : public backend::event {
public:
  /// With a clock, it comes before the command.
  command_event(const context& in, stream_handle on, std::shared_ptr<stream_clock> clock);
  /// Comes after the command.
  void close();

  [[nodiscard]] bool is_complete() const override;
  [[nodiscard]] bool has_ended() const override;
  void synchronize() const override;
  [[nodiscard]] timestamps times() const override;

  [[nodiscard]] event_handle end() const { return end_->recorded; }

private:
  context in_;
  stream_handle on_;
  /// Null for an event with no times.
  std::shared_ptr<stream_clock> clock_;
  std::shared_ptr<const stream_point> start_;
  std::shared_ptr<const stream_point> end_;
  std::int64_t queued_at_ = 0;
  std::uint64_t number_ = 0;
};

} // namespace dcl::cuda_driver
