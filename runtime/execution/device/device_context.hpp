// A worker's streams on a device. Kernels and copies that are queued through it are timed, traced,
// and logged in case they crash. One thread uses it at a time.
#pragma once

#include "runtime/execution/device/device_trace.hpp"
#include "runtime/execution/device/launch_batch.hpp"
#include "runtime/execution/device/launch_timer.hpp"
#include "runtime/planning/commands/command.hpp"
#include "runtime/platform/backend/launch_log.hpp"

namespace dcl::device {

using commands::stream_id;

/// Some groups of a launch that are timed by themselves.
struct launch_piece {
  /// Of the commands that ran them.
  std::vector<backend::event_ptr> events{};
  /// For the trace.
  int cell = -1;
  /// The one compute unit to run on, or -1 for all.
  int unit = -1;

  /// Waits for the piece.
  [[nodiscard]] double seconds() const;
};

/// Where some bytes start in a device's memory.
struct memory_place {
  backend::memory& memory;
  std::size_t offset = 0;
};

/// Of the buffers on one device, the background's included.
struct memory_tally {
  std::int64_t bytes = 0;
  std::int64_t peak_bytes = 0;
};

class device_context {
public:
  /// Opens the device.
  explicit device_context(backend::device_info described, device_trace traced = {});
  /// On the same device and memory, with totals of its own, and streams that are less urgent.
  device_context(const device_context& other, device_trace traced);

  [[nodiscard]] const backend::device_info& info() const { return info_; }
  [[nodiscard]] const backend::capabilities& can() const { return info_.can; }
  [[nodiscard]] backend::device& driver() const { return *driver_; }
  /// For queueing on, so it first queues the launches that have been held back.
  [[nodiscard]] backend::stream& stream(stream_id which = stream_id::compute) {
    if (which == stream_id::compute) release_held();
    return *streams_[static_cast<std::size_t>(which)];
  }

  /// These two first wait for the device, since a run's time leaves out its builds.
  void build(const source_description& source);
  backend::kernel_ptr load(const backend::kernel_image& image);
  [[nodiscard]] backend::memory_ptr allocate(std::size_t bytes,
                                             const void* contents = nullptr) const {
    return driver_->allocate(bytes, contents);
  }

  /// Throws input_error if a kernel needs more than there is, on which PoCL would end the process.
  void require_local_memory(const std::string& kernel, std::size_t bytes) const;
  /// Queues a kernel on the compute stream, and waits only to keep that short. Reports call it
  /// `shown_name`, or else by its name in the program, and count it as `shown` if that has items.
  void launch(backend::kernel& launched, const backend::grid& over,
              const std::string& shown_name = {}, launch_work shown = {});
  /// Queues a kernel on the copy stream, where it counts as a copy of that many bytes.
  void launch_beside(backend::kernel& launched, const backend::grid& over, std::size_t bytes);
  /// Short launches may be held back for a graph, until this or any other use of their stream.
  void release_held() {
    if (batch_ && !batch_->empty()) queue_batch();
  }
  /// For an idle device whose launches have settled on their sizes. A graph that has been replayed
  /// with other sizes stays about 4% slower.
  void forget_graphs() {
    if (batch_) batch_->forget_graphs();
  }
  /// Queues the setting of these bytes to zero.
  void clear(backend::memory& memory, std::size_t offset, std::size_t bytes);
  void upload(stream_id on, backend::memory& to, std::size_t offset,
              std::span<const std::byte> from);
  /// `from` may be memory that another device has shared.
  void copy(stream_id on, memory_place to, memory_place from, std::size_t bytes) {
    stream(on).copy(to.memory, to.offset, from.memory, from.offset, bytes);
  }
  void download(stream_id on, std::span<std::byte> to, const backend::memory& from,
                std::size_t offset);
  /// These two come after the kernels so far, and return when the copy has ended.
  void write(backend::memory& to, std::size_t offset, std::span<const std::byte> from);
  void read(std::span<std::byte> to, const backend::memory& from, std::size_t offset = 0);

  /// Starts the compute stream's commands, and gives the event of their end.
  [[nodiscard]] backend::event_ptr start_all();
  /// These two block the host. The second also collects the stream's timings.
  void synchronize(const backend::event& awaited);
  void finish(stream_id which = stream_id::compute);
  /// Waits until `finish` would not take long.
  void catch_up() { timer_.collect_long(); }

  /// They outlive the last wait.
  void attend_to(peer_waits& peers) { timer_.peers = &peers; }

  void time_every_launch(bool does = true) { timer_.times_all = does; }
  /// Complete after `finish`.
  [[nodiscard]] double busy_seconds() const { return timer_.busy_seconds(); }
  [[nodiscard]] const trace::kernel_totals& totals() const { return timer_.totals(); }
  [[nodiscard]] std::int64_t replayed_launches() const { return batch_ ? batch_->replayed() : 0; }
  [[nodiscard]] double build_seconds() const { return build_seconds_; }

private:
  backend::device_info info_;
  /// It comes before all that it has made.
  std::shared_ptr<backend::device> driver_;

public:
  device_trace trace;
  /// The launch that the kernels which are queued from now on belong to.
  trace::launch_label label;
  /// While it is set, the kernels that are queued belong to it.
  launch_piece* piece = nullptr;
  const std::shared_ptr<memory_tally> memory = std::make_shared<memory_tally>();

private:
  void make_streams(int urgency);
  void queue_batch();
  void synchronize(stream_id which);
  template <typename Work>
  void building(Work work);

  std::array<std::unique_ptr<backend::stream>, 2> streams_;
  /// For kernels too short to be worth waking threads for.
  std::unique_ptr<backend::stream> inline_stream_;
  std::vector<std::unique_ptr<backend::stream>> unit_streams_;
  /// Empty for a device with no graphs, and in the background.
  std::optional<launch_batch> batch_;
  launch_timer timer_{false};
  backend::launch_log log_;
  double build_seconds_ = 0;
};

} // namespace dcl::device
