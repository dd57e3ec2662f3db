// The commands that a step is lowered to. They are plain values, which name memory and streams but
// hold none, so an executor can run a list of them again and again, and a forecast can price it.
#pragma once

#include <variant>

#include "runtime/planning/planner/step.hpp"
#include "runtime/planning/regions/selection.hpp"

namespace dcl::commands {

/// Each worker has two streams. Kernels run on the first. The second copies halos meanwhile.
enum class stream_id : std::uint8_t { compute, copy };

/// The kinds of a worker's memory. In all but the last, elements lie packed.
enum class area : std::uint8_t {
  host_outgoing,
  host_incoming,
  host_saved, ///< The values that scattered elements had before the launch.
  device_outgoing,
  device_incoming,
  device_received, ///< Where a GPU-aware MPI puts messages.
  outbox,          ///< The one that `claim_outbox` last gave.
  accepted,        ///< The message that `accept` last took, in its sender's outbox.
  buffer
};
/// The areas that `reserve` sizes.
constexpr std::size_t staging_areas = static_cast<std::size_t>(area::outbox);

constexpr bool is_on_host(area in) { return in <= area::host_saved; }

struct location {
  area in = area::host_outgoing;
  /// In bytes, but in elements for a buffer.
  std::size_t offset = 0;
  buffer_id buffer = buffer_id::none;

  static location of_element(buffer_id buffer, int64_t element) {
    return {area::buffer, static_cast<std::size_t>(element), buffer};
  }
  /// Of a staging area.
  [[nodiscard]] location plus(std::size_t bytes) const { return {in, offset + bytes}; }
};

/// Makes a staging area at least this large. One that grows loses its contents.
struct reserve {
  area in;
  std::size_t bytes;
};

/// Sets elements from one of the invocation's sources, after the compute stream's commands so far.
struct load {
  buffer_id buffer;
  regions::region elements;
  std::size_t source;
};

/// The same, to one value.
struct fill {
  buffer_id buffer;
  regions::region elements;
  std::vector<std::byte> element;
};

/// Queues the step's kernel on the compute stream, for each box of groups.
struct launch {
  std::vector<group_box> groups;
  /// Whether another command runs the rest of the worker's part.
  bool is_piece = false;
};

/// Hands the launch, for all the rank's workers, to a runner that chooses its own pieces.
struct delegate {
  /// Whether later commands use the results, so that the runner may not hold the launch back.
  bool is_awaited = false;
};

// The next two are kernels on the compute stream if the staging area is on the device. If it is on
// the host, the buffer is host-addressable, and the host does the work at once.

struct pack {
  buffer_id buffer;
  std::shared_ptr<const regions::selection> elements;
  location to;
};

struct unpack {
  buffer_id buffer;
  std::shared_ptr<const regions::selection> elements;
  location from;
  planner::merge_rule merge{};
  /// For `changes`. On a device, it is in the same area as `from`.
  location before{};
  /// Only elements that are not merged may be unpacked on the copy stream.
  stream_id on = stream_id::compute;
};

/// Between the host and a device, or two devices. Within the host it happens at once, and needs no
/// stream.
struct copy {
  stream_id on;
  location to;
  location from;
  std::size_t bytes;
};

/// One end of a message. It is in host memory, which may be a host-addressable buffer, or for a
/// GPU-aware MPI in a staging area of the device.
struct message_end {
  int rank = 0;
  int channel = 0;
  location at{};
  std::size_t bytes = 0;
  /// Null if the bytes have no gaps.
  std::shared_ptr<const regions::selection> strides{};
};
struct send : message_end {};
struct receive : message_end {
  /// Among the exchange's receives for this worker, if it may be awaited by itself.
  std::optional<std::size_t> number{};
};

/// Starts a collective call, for a rank that has one worker.
struct start_collective {
  struct side {
    location at;
    std::vector<regions::stretch> by_rank;
  };
  planner::collective planned;
  int own_rank = 0;
  int root_rank = 0;
  side outgoing{};
  side incoming{};
};

// On the peer route, a sender packs its messages into an *outbox* on its device, and each reader's
// device takes its own from there. The hosts only tell one another what they have queued: an
// *offer* says that a message will be in the outbox, and a *receipt* that it will have been taken.

/// A worker that another exchanges offers and receipts with.
struct peer_end {
  worker_id worker{};
  int rank = 0;
  int channel_to = 0;
  int channel_from = 0;
};

/// Gives `area::outbox` at least this much room, once its earlier readers have taken theirs.
struct claim_outbox {
  std::size_t bytes;
};

/// Sends the offers of all that the compute stream has put in the outbox.
struct offer {
  struct message {
    peer_end to;
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };
  std::vector<message> messages;
};

/// Starts to receive offers.
struct expect_offers {
  std::vector<peer_end> from;
};

/// Holds back a stream until the message of an offer that has arrived is in its outbox.
struct accept {
  stream_id on;
  /// Among the offers that were last expected.
  std::size_t number;
  std::size_t bytes;
};

/// Sends receipts for the accepted messages, which the stream has been told to take, and starts to
/// receive those for the worker's own offers.
struct exchange_receipts {
  stream_id on;
};

/// Gives the transport a chance to move messages, before a kernel takes the host's cores.
struct progress {};

/// Blocks the host until messages have ended: those up to one receive, or else all.
struct await_messages {
  std::optional<std::size_t> receive{};
};

// A worker's events are numbered. Recording one replaces the last of its number.

struct record {
  stream_id on;
  std::size_t event;
};

/// Holds back a stream until an event is complete.
struct wait {
  stream_id on;
  std::size_t event;
};

struct flush {
  stream_id on;
};

/// These two block the host.
struct synchronize {
  stream_id on;
};
struct await_event {
  std::size_t event;
};

struct command {
  /// The worker, among the rank's.
  std::size_t local_id = 0;
  std::variant<launch, delegate, reserve, load, fill, pack, unpack, copy, send, receive,
               start_collective, claim_outbox, offer, expect_offers, accept, exchange_receipts,
               progress, await_messages, record, wait, flush, synchronize, await_event>
      does;
};

/// A message of the plan that goes to another rank, however it is divided or carried.
struct crossing {
  int rank = 0;
  std::size_t bytes = 0;
};

struct command_list {
  std::vector<command> commands;
  /// Those that the commands start.
  std::vector<crossing> crossings;
  /// If not, the list only launches, and earlier launches may still be held back when it runs.
  bool moves_data = false;
  /// Whether it leaves the next step's inputs in flight.
  bool starts_next = false;

  template <typename Command>
  void add(std::size_t local_id, Command added) {
    commands.push_back({local_id, std::move(added)});
  }
};

} // namespace dcl::commands
