// The part of the lowering that writes the commands that carry out one worker's side of an
// exchange, for the messages that go through the host.
#pragma once

#include "runtime/planning/commands/message_layout.hpp"

namespace dcl::commands {

/// A worker that is host-addressable packs on the host, or not at all. Any other stages its
/// messages: it packs scattered elements on the device, and copies to and from pinned host memory.
///
/// The calls come in the order in which they are declared, but may write to different lists. A
/// worker has one exchange in flight.
class exchange_writer {
public:
  /// With `overlaps`, kernels that are queued between `pack_sends` and `start` run beside the
  /// exchange. All that is passed outlives the writer.
  exchange_writer(const message_layout& layout, std::size_t local_id, const target& on,
                  bool overlaps, command_list& into);

  /// Before the launch whose results it carries: gives reduced elements their identity, and saves
  /// the values of scattered ones.
  void prepare_results(const planner::exchange& planned);
  void pack_sends();
  /// Starts each message as its data comes off the device.
  void start();
  /// Waits for the pieces of large messages in turn, and starts each on its way to the device.
  void forward_pieces();
  /// Once all messages have arrived, puts them in place for the kernels queued from now on.
  void deliver();

private:
  template <typename Command>
  void add(Command added) {
    into_.add(local_id_, std::move(added));
  }
  [[nodiscard]] bool forwards() const;
  [[nodiscard]] bool is_packed_on_device(const packed_segment& moved) const;
  /// Calls `visit(packed_segment, location)` with the place of each one's saved values, or of its
  /// bytes in a staging area of the device. Returns the size of that area.
  template <typename Visit>
  std::size_t for_each_saved(Visit visit) const;
  template <typename Visit>
  std::size_t for_each_on_device(const std::vector<packed_message>& messages, area in,
                                 Visit visit) const;
  void copy_runs(const packed_segment& moved, location host, bool is_upload, stream_id on);
  void upload_receives(bool as_they_arrive);
  void merge_on_device(const packed_segment& arrived, location saved, location room);

  const message_layout& layout_;
  std::size_t local_id_;
  const target& target_;
  bool is_host_addressable_;
  /// The stream of its copies.
  stream_id stream_;
  command_list& into_;
};

} // namespace dcl::commands
