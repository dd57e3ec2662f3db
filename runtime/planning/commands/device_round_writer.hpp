// The part of the lowering that writes one worker's side of the messages that go between devices:
// by the peer route, or through a GPU-aware MPI.
#pragma once

#include "runtime/planning/commands/message_layout.hpp"

namespace dcl::commands {

/// The calls come in the order in which they are declared, but may write to different lists. All
/// messages must have ended between `start` and `deliver`, and again after it.
class device_round_writer {
public:
  /// With `overlaps`, the messages are taken beside the kernels that are queued after `pack_sends`.
  /// All that is passed outlives the writer.
  device_round_writer(const device_round& round, std::size_t local_id, bool overlaps,
                      command_list& into)
      : round_(round),
        local_id_(local_id),
        stream_(overlaps ? stream_id::copy : stream_id::compute),
        into_(into) {}

  void pack_sends();
  void start();
  /// Puts the messages in place for the kernels that are queued from now on.
  void deliver();

  /// It uses a worker's first events.
  static constexpr std::size_t events = 1;

private:
  template <typename Command>
  void add(Command added) {
    into_.add(local_id_, std::move(added));
  }
  [[nodiscard]] bool has(route by) const;

  const device_round& round_;
  std::size_t local_id_;
  stream_id stream_;
  command_list& into_;
};

} // namespace dcl::commands
