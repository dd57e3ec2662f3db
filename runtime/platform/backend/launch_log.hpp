// The kernels that a device has been given, so that a crash can be blamed on one of them.
#pragma once

#include <array>
#include <atomic>
#include <string>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::backend {

/// One thread at a time adds to it.
class launch_log {
public:
  launch_log();
  launch_log(const launch_log&) = delete;
  launch_log& operator=(const launch_log&) = delete;
  ~launch_log();

  /// Comes before the kernel is queued. `kernel` outlives the log. Returns a null event: if every
  /// kernel is queued with its own, the one that is running can be told from those that wait.
  event_ptr& add(const std::string& kernel, trace::launch_label launch);
  [[nodiscard]] event_ptr& last_event() { return ring_[(added_ - 1) % ring_.size()].ended; }
  void note_all_ended() { ended_.store(added_, std::memory_order_relaxed); }

  /// Appends ", in launch 7 ('diffuse' at heat.dcl:9)", for each device of the process that has
  /// work. Where that is not known exactly, it gives a range. It allocates nothing, and any thread
  /// may call it as the process ends.
  static void name_running_launches(trace::last_words& text);

private:
  struct entry {
    const std::string* kernel = nullptr;
    trace::launch_label launch;
    event_ptr ended;
  };

  [[nodiscard]] const entry& at(std::size_t index) const { return ring_[index % ring_.size()]; }
  /// Returns whether there were any.
  bool name_unfinished(trace::last_words& text) const;

  /// Longer than `launch_timer` lets a queue grow.
  std::array<entry, 4096> ring_{};
  std::atomic<std::size_t> added_ = 0;
  std::atomic<std::size_t> ended_ = 0;
};

/// Appends ", at about launch 7 ('diffuse' at heat.dcl:9)", of the last that a rank had queued.
void name_last_launch(trace::last_words& text, const trace::whereabouts& of);

} // namespace dcl::backend
