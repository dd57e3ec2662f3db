#include "runtime/run/background/slice_feeder.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "runtime/execution/executor/launching.hpp"
#include "runtime/run/background/pause_record.hpp"

namespace dcl::background {

struct slice_feeder::sliced_part {
  pieces::piece_line line;
  balance::box_cursor left;
  std::size_t local_id;
  /// A second slice hides the time that it takes to queue one.
  std::size_t most_under_way;
  /// For each slice under way, `closings_` when it started.
  std::deque<int64_t> started_after{};
};

slice_feeder::slice_feeder(std::function<void()> pause) : pause_(std::move(pause)) {}

slice_feeder::~slice_feeder() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_turn_.notify_one();
  thread_.join();
}

void slice_feeder::run(const executor::worker_list& workers, const executor::invocation& current) {
  const planner::step& planned = *current.planned;
  if (!planned.launch) return;
  const planner::launch_request& request = *planned.launch;
  // A run's time leaves out its builds, so they are made where the foreground stands still.
  if (built_.emplace(request.kernel, timings::size_class_of(request.sizes.items())).second) {
    flush();
    workers_ = &workers;
    for (std::size_t w = 0; w < workers.size(); ++w) {
      if (!planned.tasks[w].part.empty())
        general_form_for(*workers[w], planned, current.arguments, planned.is_divisible);
    }
  }
  constexpr std::size_t most_waiting = 64;
  std::unique_lock lock(mutex_);
  line_.push_back(current);
  const bool must_wait = line_.size() >= most_waiting || fault_;
  const bool is_open = open_seconds_ > 0;
  lock.unlock();
  if (is_open) has_turn_.notify_one();
  if (must_wait) flush();
}

bool slice_feeder::is_idle() {
  const std::lock_guard lock(mutex_);
  return line_.empty() || fault_;
}

void slice_feeder::flush() {
  while (!is_idle()) pause_();
  if (fault_) std::rethrow_exception(fault_);
}

void slice_feeder::wait_until_idle(double most_seconds) {
  std::unique_lock lock(mutex_);
  has_ended_.wait_for(lock, std::chrono::duration<double>(most_seconds),
                      [&] { return line_.empty() || fault_; });
}

void slice_feeder::open(double seconds, double sure_seconds,
                        std::vector<backend::event_ptr> after) {
  {
    const std::lock_guard lock(mutex_);
    open_seconds_ = seconds;
    sure_seconds_ = sure_seconds;
    opened_at_ = trace::clock_now();
    after_ = std::move(after);
  }
  has_turn_.notify_one();
}

void slice_feeder::close() {
  const std::lock_guard lock(mutex_);
  open_seconds_ = 0;
  ++closings_;
}

slice_feeder::figures slice_feeder::done() {
  const std::lock_guard lock(mutex_);
  return done_;
}

double slice_feeder::turn(bool waits) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (waits) has_turn_.wait(lock, [&] { return open_seconds_ > 0 || is_stopping_; });
    if (is_stopping_ || open_seconds_ == 0) return 0;
    if (after_.empty())
      return slice_seconds(open_seconds_, sure_seconds_, trace::seconds_since(opened_at_));
    const std::vector<backend::event_ptr> first = std::exchange(after_, {});
    lock.unlock();
    for (const backend::event_ptr& command : first) command->synchronize();
    lock.lock();
  }
}

void slice_feeder::end_slice(sliced_part& of, const planner::step& planned) {
  of.line.wait_for_oldest();
  const pieces::timed_piece ended = of.line.end_oldest(of.started_after.front() != closings_);
  of.started_after.pop_front();
  const planner::launch_request& request = planned.launch.value();
  paces_[{of.local_id, request.kernel}] = of.line.latest;
  const double bytes = planned.bytes_of_item *
                       static_cast<double>(ended.groups.count() * request.sizes.items_in_group());
  const double seconds = ended.seconds / static_cast<double>(workers_->size());
  const std::lock_guard lock(mutex_);
  ++done_.slices;
  done_.seconds += seconds;
  if (bytes >= ended.seconds * (*workers_)[of.local_id]->device.info().streaming_speed())
    done_.streaming_seconds += seconds;
}

void slice_feeder::run_in_slices(const executor::invocation& current) {
  const planner::step& planned = *current.planned;
  std::deque<sliced_part> parts;
  for (std::size_t w = 0; w < workers_->size(); ++w) {
    executor::worker& on = *(*workers_)[w];
    pieces::piece_line line(on, current, w);
    line.latest = paces_[{w, planned.launch.value().kernel}];
    const balance::box_cursor all(line.part(), line.grains());
    parts.push_back({std::move(line), all, w, on.device.can().runs_in_calling_thread ? 1U : 2U});
  }
  const auto is_running = [](const sliced_part& part) { return part.line.under_way() > 0; };
  const auto has_more = [](const sliced_part& part) { return !part.left.is_at_end(); };
  while (std::ranges::any_of(parts, has_more) || std::ranges::any_of(parts, is_running)) {
    const bool is_still = std::ranges::none_of(parts, is_running);
    const double seconds = turn(is_still);
    const int64_t closings = closings_;
    if (seconds == 0 && is_still) return;
    for (sliced_part& part : parts) {
      const bool starts = seconds > 0 && has_more(part);
      if (starts) {
        const double each = seconds / static_cast<double>(part.most_under_way);
        part.started_after.push_back(closings);
        part.line.start(
            part.left.next(planned.is_divisible ? part.line.groups_for(each) : INT64_MAX));
      }
      if (part.line.under_way() >= (starts ? part.most_under_way : 1)) end_slice(part, planned);
    }
    // The rank's own thread may share this core.
    std::this_thread::yield();
  }
}

void slice_feeder::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_turn_.wait(lock, [&] { return is_stopping_ || (!line_.empty() && open_seconds_ > 0); });
    if (is_stopping_) return;
    const executor::invocation& current = line_.front();
    lock.unlock();
    try {
      reporting_at(current.where, [&] { run_in_slices(current); });
    } catch (const std::exception&) {
      lock.lock();
      fault_ = std::current_exception();
      return has_ended_.notify_one();
    }
    lock.lock();
    line_.pop_front();
    if (line_.empty()) has_ended_.notify_one();
  }
}

} // namespace dcl::background
