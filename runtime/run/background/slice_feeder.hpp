// A runner that runs the background's launches in slices, while the foreground lets it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/execution/pieces/piece_line.hpp"

namespace dcl::background {

/// A thread of its own hands out the slices, so that they go on while the rank's thread is in a
/// host program's code. It uses the workers only between `run` and the next `flush`, and never MPI.
/// Every call here is the rank's thread's.
class slice_feeder final : public executor::launch_runner {
public:
  /// `pause` lets the foreground go on for a while.
  explicit slice_feeder(std::function<void()> pause);
  ~slice_feeder() override;

  void run(const executor::worker_list& workers, const executor::invocation& current) override;
  /// Throws what a launch threw.
  void flush() override;

  /// Slices may start once these commands have ended. Those under way at any moment take about
  /// `seconds` together, or longer while they would end within `sure_seconds` from now.
  void open(double seconds, double sure_seconds, std::vector<backend::event_ptr> after);
  /// No more start.
  void close();
  [[nodiscard]] bool is_idle();
  void wait_until_idle(double most_seconds);

  struct figures {
    int64_t slices = 0;
    /// Of an average device.
    double seconds = 0;
    double streaming_seconds = 0;
  };
  [[nodiscard]] figures done();

private:
  struct sliced_part;

  void serve();
  void run_in_slices(const executor::invocation& current);
  /// The time for the slices under way, or 0 if none may start. With `waits`, that is only at the
  /// end.
  double turn(bool waits);
  void end_slice(sliced_part& of, const planner::step& planned);

  std::function<void()> pause_;
  const executor::worker_list* workers_ = nullptr;
  /// Kernels and size classes whose forms have been built.
  std::set<std::pair<kernel_id, int>> built_;
  /// The thread's own, by local id and kernel.
  std::map<std::pair<std::size_t, kernel_id>, pieces::piece_line::pace> paces_;

  /// Counts the times that the foreground has come back.
  std::atomic<int64_t> closings_ = 0;
  std::mutex mutex_;
  std::condition_variable has_turn_;
  std::condition_variable has_ended_;
  std::deque<executor::invocation> line_;
  double open_seconds_ = 0;
  double sure_seconds_ = 0;
  trace::instant opened_at_ = 0;
  std::vector<backend::event_ptr> after_;
  figures done_;
  std::exception_ptr fault_;
  bool is_stopping_ = false;
  std::thread thread_{[this] { serve(); }};
};

} // namespace dcl::background
