// The interface through which an executor's messages reach other ranks. The network implements it
// with MPI. One thread makes every call.
#pragma once

#include <span>

#include "dcl/plan/meta.hpp"
#include "runtime/planning/regions/selection.hpp"
#include "runtime/platform/trace/recorder.hpp"

namespace dcl::comm {

/// Any call that waits or polls may throw, once another rank has failed.
class transport {
public:
  /// A transfer's position among those under way.
  enum class ticket : std::size_t {};

  transport() = default;
  transport(const transport&) = delete;
  transport& operator=(const transport&) = delete;
  virtual ~transport() = default;

  /// These start a transfer of any size, or with `strides` one of up to `largest_message`. Its
  /// memory is in use until `done` or `wait` says otherwise. Transfers between two ranks on one
  /// channel arrive in order.
  virtual void send(int to, int channel, const std::byte* data, std::size_t bytes,
                    const regions::selection* strides) = 0;
  virtual ticket receive(int from, int channel, std::byte* data, std::size_t bytes,
                         const regions::selection* strides) = 0;

  // Transfers that every rank starts, in the same order. Stretches are by rank, and all lie within
  // 2 GiB. Only those of `start_all_to_all` may have gaps.
  virtual void start_broadcast(int root, std::byte* data, std::size_t bytes) = 0;
  /// The shares lie end to end, and the rank's own is in its place already.
  virtual void start_all_gather(std::byte* data, std::span<const regions::stretch> shares) = 0;
  virtual void start_all_to_all(const std::byte* from, std::span<const regions::stretch> sent,
                                std::byte* to, std::span<const regions::stretch> received) = 0;
  /// Each rank gets the total of its share. The shares lie end to end.
  virtual void start_reduction(const std::byte* contributions,
                               std::span<const regions::stretch> shares, std::byte* total,
                               scalar component, reduction combined) = 0;

  /// Waits for the transfers up to this one.
  virtual void wait_for(ticket last) = 0;
  /// Whether all transfers have ended.
  virtual bool done() = 0;
  virtual void wait() = 0;
  /// Looks for another rank's failure.
  virtual void poll() = 0;
  /// Every rank calls this, and gets the least of each value.
  virtual void least(std::span<std::int64_t> values) = 0;

  /// Whether `send` and `receive` take the addresses of a GPU's memory.
  [[nodiscard]] virtual bool takes_device_memory() const = 0;

  /// What this rank has done. The transport adds its transfers and its waits.
  trace::recorder recorded;
};

} // namespace dcl::comm
