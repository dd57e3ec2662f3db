// Where the bytes of one worker's side of an exchange lie, and which transfers move them.
#pragma once

#include "runtime/planning/commands/command.hpp"
#include "runtime/planning/commands/target.hpp"

namespace dcl::commands {

/// Offsets in a staging area are multiples of this, so that any element is aligned.
constexpr std::size_t staging_alignment = 16;

constexpr std::size_t aligned(std::size_t offset) {
  return (offset + staging_alignment - 1) / staging_alignment * staging_alignment;
}

struct packed_segment {
  planner::segment planned;
  std::shared_ptr<const regions::selection> elements;
  /// In a staging area.
  location packed;
};

/// What the worker hands to the transport, or gets from it, for one peer at one time.
struct packed_message {
  message_end end;
  /// Empty for one that lies in its buffer, or that shares the bytes of an earlier message.
  std::vector<packed_segment> segments{};
  /// False if a collective call carries it.
  bool is_direct = true;
};

/// A message, or one round's piece of it, that goes between devices and not through the host.
struct device_message {
  route by = route::peer;
  peer_end peer;
  /// In the outbox, or where it is received.
  location at;
  std::size_t bytes = 0;
  /// Empty for one that shares the bytes of an earlier message.
  std::vector<packed_segment> segments{};
};

struct device_round {
  std::vector<device_message> sends;
  std::vector<device_message> receives;
  std::size_t outbox_bytes = 0;
  std::size_t received_bytes = 0;
};

struct message_layout {
  /// `local_id` is that of `self`.
  message_layout(const planner::exchange& planned, worker_id self, std::size_t local_id,
                 const target& on);

  [[nodiscard]] bool uses_host() const {
    return !sends.empty() || !receives.empty() || !collectives.empty();
  }

  std::vector<packed_message> sends;
  std::vector<packed_message> receives;
  std::vector<start_collective> collectives;
  /// Of the host's two staging areas.
  std::size_t outgoing_bytes = 0;
  std::size_t incoming_bytes = 0;
  bool is_in_pieces = false;
  std::vector<device_round> rounds;
  /// By any route.
  std::vector<crossing> crossings;
};

} // namespace dcl::commands
