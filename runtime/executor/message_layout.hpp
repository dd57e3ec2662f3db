// Where the bytes of one worker's side of an exchange lie, and which MPI calls move them.
#pragma once

#include "runtime/executor/agreed_settings.hpp"
#include "runtime/executor/worker.hpp"

namespace dcl {

struct packed_parcel {
  buffer_id buffer{};
  merge_rule merge{};
  selection elements;
  /// In the worker's transit.
  std::size_t offset = 0;
  /// What scattered elements were before the launch.
  std::vector<std::byte> before{};
};

/// What the worker hands to MPI, or gets from it, for one peer at one time.
struct packed_message {
  int rank = 0;
  int channel = 0;
  /// In the transit, or from the first element if it is in place.
  stretch lies{};
  /// Set for a buffer in host memory, which MPI reads or writes where it lies.
  buffer_id in_place = buffer_id::none;
  int64_t first_element = 0;
  /// Empty for one that is in place, or that shares the bytes of an earlier message.
  std::vector<packed_parcel> parcels{};
  /// False if a collective call carries it.
  bool is_direct = true;
};

struct packed_collective {
  /// `by_rank` counts from an element of the buffer, or else from `offset` in the transit.
  struct side {
    std::optional<int64_t> first_element;
    std::vector<stretch> by_rank;
    std::size_t offset = 0;
  };
  collective planned;
  int root_rank = 0;
  side outgoing;
  side incoming;
};

struct message_layout {
  /// `types` is by buffer.
  message_layout(const exchange& planned, worker_id self, worker& on, const roster& workers,
                 const std::vector<type>& types, transfer_rules rules);

  std::vector<packed_message> sends;
  std::vector<packed_message> receives;
  std::vector<packed_collective> collectives;
  /// Of the two transits.
  std::size_t outgoing_bytes = 0;
  std::size_t incoming_bytes = 0;
  bool is_in_pieces = false;
  /// For each message of the plan that goes to another rank: that rank, and the buffer bytes.
  std::vector<std::pair<int, std::size_t>> crossings;
};

} // namespace dcl
