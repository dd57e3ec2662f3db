// The interpreter that issues lists of commands to a rank's devices and its transport.
#pragma once

#include "runtime/execution/executor/peer_link.hpp"
#include "runtime/execution/executor/worker.hpp"
#include "runtime/platform/comm/transport.hpp"

namespace dcl::executor {

/// It owns what commands name by number: each worker's staging areas, events and receives. These
/// last from one list to the next, since one list may finish the exchange that another has started.
class command_queue {
public:
  /// All three outlive it, and there is a link for each worker already.
  command_queue(const worker_list& workers, std::deque<peer_link>& links, comm::transport& ranks);

  /// `runner` is for a `delegate`.
  void issue(const commands::command_list& list, const invocation& current, launch_runner* runner);

  /// To other ranks.
  [[nodiscard]] int64_t bytes_sent() const { return bytes_sent_; }

private:
  struct resources {
    worker& on;
    peer_link& link;
    std::array<device::host_staging, commands::staging_areas> on_host{};
    std::array<device::device_staging, commands::staging_areas> on_device{};
    std::vector<backend::event_ptr> events{};
    std::vector<comm::transport::ticket> receives{};

    /// For a location that the host, or else the transport, can reach.
    [[nodiscard]] std::byte* address_of(const commands::location& at) const;
    [[nodiscard]] device::memory_place memory_of(const commands::location& at) const;
  };

  void issue(resources& of, const commands::launch& launched);
  void issue(resources& of, const commands::delegate& delegated);
  void issue(resources& of, const commands::load& loaded);
  void issue(resources& of, const commands::send& sent);
  void issue(resources& of, const commands::receive& received);
  void issue(resources& of, const commands::start_collective& call);
  void issue(resources& of, const commands::progress& progressed);
  void issue(resources& of, const commands::await_messages& awaited);
  void issue(resources& of, const commands::unpack& unpacked);
  void issue(resources& of, const commands::synchronize& awaited);
  void issue(resources& of, const commands::await_event& awaited);
  static void issue(resources& of, const commands::reserve& reserved);
  static void issue(resources& of, const commands::fill& filled);
  static void issue(resources& of, const commands::pack& packed);
  static void issue(resources& of, const commands::copy& copied);
  static void issue(resources& of, const commands::record& recorded);
  static void issue(resources& of, const commands::wait& awaited);
  static void issue(resources& of, const commands::flush& flushed);
  static void issue(resources& of, const commands::claim_outbox& claimed);
  static void issue(resources& of, const commands::offer& offered);
  static void issue(resources& of, const commands::expect_offers& expected);
  static void issue(resources& of, const commands::accept& accepted);
  static void issue(resources& of, const commands::exchange_receipts& exchanged);

  const worker_list& workers_;
  comm::transport& transport_;
  /// By local id.
  std::vector<resources> resources_;
  /// These two are those of the list that is being issued.
  const invocation* current_ = nullptr;
  launch_runner* runner_ = nullptr;
  int64_t bytes_sent_ = 0;
};

} // namespace dcl::executor
