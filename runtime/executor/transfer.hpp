// One worker's side of an exchange, made ready to be carried out again and again.
#pragma once

#include "runtime/executor/roster.hpp"
#include "runtime/executor/worker.hpp"

namespace dcl {

/// The calls come in the order in which they are declared. A worker has one transfer under way.
class transfer {
public:
  transfer(const exchange& planned, worker_id self, worker& on, const roster& workers);

  /// Only for results, before the kernel: gives reduced elements their identity, and remembers the
  /// values that scattered ones had. `types` is by buffer.
  void prepare_results(const std::vector<type>& types);
  /// Queues the packing. On the side lane, kernels that are queued after this do not hold it up.
  void stage(lane on);
  /// Waits for the outgoing data, and starts every message. Returns the bytes sent to other ranks.
  int64_t start(network& ranks);
  /// Once the messages have arrived, puts them in place for the kernels queued from now on.
  void deliver(const std::vector<type>& types);

private:
  struct packed_parcel {
    const parcel* planned;
    selection elements;
    std::size_t offset;
    std::vector<std::byte> before{};
  };
  struct packed_message {
    int rank = 0;
    int channel = 0;
    bool crosses_ranks = false;
    std::size_t offset = 0;
    std::size_t bytes = 0;
    std::size_t payload = 0;
    /// Set for a single run in host memory, which MPI reads or writes where it lies.
    const parcel* in_place = nullptr;
    /// Empty for one that is in place, or that shares the bytes of the message before it.
    std::vector<packed_parcel> parcels{};
  };

  packed_message lay_out(const message& planned, std::size_t& end);
  [[nodiscard]] std::byte* address_of(const packed_message& packed, const transit& through) const;
  void merge(packed_parcel& arrived, const type& element);

  const exchange& planned_;
  worker& worker_;
  std::vector<packed_message> sends_;
  std::vector<packed_message> receives_;
  std::size_t outgoing_bytes_ = 0;
  std::size_t incoming_bytes_ = 0;
  lane lane_ = lane::main;
};

} // namespace dcl
