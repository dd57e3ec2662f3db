// One worker's side of an exchange, made ready to be carried out again and again.
#pragma once

#include "runtime/executor/message_layout.hpp"

namespace dcl {

/// The calls come in the order in which they are declared. A worker has one transfer under way.
class transfer {
public:
  /// `types` is by buffer. All but `rules` outlive the transfer.
  transfer(const exchange& planned, worker_id self, worker& on, const roster& workers,
           const std::vector<type>& types, transfer_rules rules);

  /// Only for results, before the kernel: gives reduced elements their identity, and remembers the
  /// values that scattered ones had.
  void prepare_results();
  /// Queues the packing. On the side lane, kernels that are queued after this do not hold it up.
  void stage(lane on);
  /// Starts each message as its data comes off the device. Returns the bytes sent to other ranks.
  int64_t start(network& ranks);
  /// Optional: waits for the pieces of large messages in turn, and starts each on its way to the
  /// device.
  void forward(network& ranks);
  /// Once the messages have arrived, puts them in place for the kernels queued from now on.
  void deliver();

private:
  [[nodiscard]] std::byte* address_of(buffer_id in_place, int64_t first_element, std::size_t offset,
                                      const transit& through) const;
  void start_collective(network& ranks, const packed_collective& call);
  void upload(packed_message& arrived);
  void merge(packed_parcel& arrived);

  const exchange& planned_;
  worker& worker_;
  const std::vector<type>& types_;
  message_layout layout_;
  lane lane_ = lane::main;
  /// For messages in pieces: the end of each send's download, and each receive's place in line.
  std::vector<cl::Event> downloads_;
  std::vector<network::ticket> arrivals_;
  std::size_t uploaded_ = 0;
};

} // namespace dcl
