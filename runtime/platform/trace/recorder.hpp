// What one rank did during the `run` block: totals always, and a timeline if it is asked for.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dcl::trace {

/// Nanoseconds on this rank's steady clock.
using instant = std::int64_t;

inline instant clock_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double seconds_since(instant then) { return 1e-9 * static_cast<double>(clock_now() - then); }

/// Each device has the first three, and each of a CPU's compute units the fourth. The host's shows
/// the rank's own thread waiting, at its files or in a host program's code.
enum class track : std::uint8_t { device, copies, background, unit, network, host };

constexpr bool has_kernels(track on) { return on <= track::unit && on != track::copies; }

struct trace_event {
  instant begin = 0;
  instant end = 0;
  /// Work-items on a device's track, and otherwise bytes.
  std::int64_t amount = 0;
  /// A kernel's work-groups.
  std::int64_t groups = 0;
  /// Another rank, or a kernel's cell in the map of its launch, or -1.
  std::int32_t peer = -1;
  std::uint16_t name = 0;
  track on = track::host;
  /// The device's among the rank's, or the compute unit's.
  std::uint8_t place = 0;
};

struct rank_timeline {
  instant started = 0;
  instant stopped = 0;
  /// Whether events were left out, for want of room.
  bool is_cut_short = false;
  std::vector<std::string> names;
  std::vector<trace_event> events;
};

struct rank_activity {
  double wait_seconds = 0;
  double io_seconds = 0;
  std::int64_t messages_sent = 0;
  /// By rank. It ends at the last one that was sent to.
  std::vector<std::int64_t> bytes_to;
  double host_seconds = 0;
};

/// Nothing counts before `start` or after `stop`. One thread makes every call.
class recorder {
public:
  /// Before any device is opened. The timeline keeps the first `most_events`.
  void want_timeline(std::size_t most_events) { most_events_ = most_events; }
  [[nodiscard]] bool wants_timeline() const { return most_events_ > 0; }
  [[nodiscard]] std::size_t most_events() const { return most_events_; }
  void start();
  void stop();

  /// Whether `add` would keep an event. A caller that must work to make one asks first.
  [[nodiscard]] bool is_tracing() const { return is_tracing_; }
  void add(std::string_view name, trace_event event);

  /// A message of buffer bytes to another rank, however it travels.
  void count_message(int to, std::size_t bytes);
  /// For the timeline. A transfer is shown from its start until `transfers_ended`.
  void transfer_started(std::string_view name, int peer, std::size_t bytes) {
    if (is_tracing_) open_transfer(name, peer, bytes);
  }
  void transfers_ended() {
    if (!under_way_.empty()) close_transfers();
  }
  /// The rank has been blocked on the network, or busy with values for or from a file, until now.
  void waited(std::string_view name, instant since);
  void did_io(std::string_view name, instant since, std::size_t bytes);

  /// A host program's own code has run until now.
  void did_host_work(instant since);
  /// Takes in the messages and the kernels of the rank's background.
  void add_background(const recorder& other);

  [[nodiscard]] const rank_activity& activity() const { return activity_; }
  [[nodiscard]] const rank_timeline& timeline() const { return timeline_; }

private:
  void open_transfer(std::string_view name, int peer, std::size_t bytes);
  void close_transfers();
  double seconds_on_host(std::string_view name, instant since, std::size_t bytes);

  bool is_running_ = false;
  bool is_tracing_ = false;
  std::size_t most_events_ = 0;
  rank_activity activity_;
  rank_timeline timeline_;
  std::map<std::string, std::uint16_t, std::less<>> ids_;
  /// Places in the timeline.
  std::vector<std::size_t> under_way_;
};

} // namespace dcl::trace
