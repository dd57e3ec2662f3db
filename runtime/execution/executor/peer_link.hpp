// One worker's end of the peer route: its outbox, and what it has opened of other workers' memory.
// commands/command.hpp describes offers and receipts.
#pragma once

#include <deque>
#include <map>

#include "runtime/execution/device/device_context.hpp"
#include "runtime/platform/comm/transport.hpp"

namespace dcl::executor {

/// Each worker raises two counters: one as its outbox is filled, and one as it has taken messages
/// from others. A host hears of a value only after the command that raises it has been queued. So
/// no device waits for what a host has yet to do, and each wait ends unless a device is stuck.
class peer_link final : device::peer_waits {
public:
  /// Both outlive it.
  peer_link(device::device_context& on, comm::transport& ranks) : device_(on), transport_(ranks) {}

  /// Without this, the outbox serves only a GPU-aware MPI. Throws run_error if the driver refuses.
  void share();
  /// From now on a message is offered only once it has been packed. That suits a GPU which other
  /// ranks use too, since a stream that waits for one of them keeps the GPU for its whole turn.
  void offer_only_when_packed() { waits_for_packing_ = true; }

  // These carry out the commands with their names.
  void claim_outbox(std::size_t bytes);
  void offer(const commands::offer& offered);
  void expect_offers(const commands::expect_offers& expected);
  void accept(commands::stream_id on, std::size_t number);
  void exchange_receipts(commands::stream_id on);
  /// Ends a round with no receipts. Its readers are known to have taken their messages.
  void forget_round();

  /// For a device that is idle. Every worker's link is closed before any is destroyed, since memory
  /// must outlive what others have opened of it. A later exchange opens what it needs again.
  void close();

  [[nodiscard]] backend::memory& outbox() const { return *outboxes_[current_].memory.object; }
  [[nodiscard]] device::memory_place accepted() const { return {*accepted_, accepted_offset_}; }

private:
  /// A value that a counter will reach.
  struct promise {
    backend::shared_name counter{};
    std::uint64_t value = 0;
  };
  struct offer_note {
    promise packed;
    backend::shared_name outbox{};
    std::size_t offset = 0;
  };
  struct own_outbox {
    backend::shared<backend::memory> memory;
    std::size_t bytes = 0;
    /// From the readers of its last messages.
    std::vector<promise> receipts;
  };
  struct own_counter {
    backend::shared<backend::counter> held;
    /// The last that a queued command raises it to.
    std::uint64_t value = 0;

    [[nodiscard]] bool has_reached(std::uint64_t awaited) const;
  };

  /// The device has come to it once the worker's own counters have these values.
  struct queued_wait {
    const backend::counter* awaited;
    std::uint64_t value;
    std::uint64_t packed;
    std::uint64_t taken;
  };

  void drop_ended_waits();
  bool has_any() override;
  void attend(const backend::event& awaited) override;
  template <typename Condition>
  void attend_while(const backend::event& awaited, Condition holds);
  promise raise(own_counter& raised, commands::stream_id on);
  void wait_for(const promise& made, commands::stream_id on);

  device::device_context& device_;
  comm::transport& transport_;
  bool waits_for_packing_ = false;
  own_counter packed_;
  own_counter taken_;
  /// They take turns, so that a sender can be one exchange ahead of its readers.
  std::array<own_outbox, 2> outboxes_;
  std::size_t current_ = 0;
  /// Outgrown outboxes, which readers still have open.
  std::vector<backend::memory_ptr> outgrown_;
  std::map<backend::shared_name, backend::memory_ptr> opened_memory_;
  std::map<backend::shared_name, std::unique_ptr<backend::counter>> opened_counters_;
  /// Oldest first. Those that have ended may still be there.
  std::deque<queued_wait> waits_;

  /// Of the round under way. The transport reads and writes the notes where they lie.
  std::vector<commands::peer_end> readers_;
  std::vector<commands::peer_end> senders_;
  std::vector<offer_note> offers_sent_;
  std::vector<offer_note> offers_received_;
  promise receipt_sent_;
  backend::memory* accepted_ = nullptr;
  std::size_t accepted_offset_ = 0;
};

} // namespace dcl::executor
