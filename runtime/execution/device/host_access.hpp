// The host's way to a device's buffers. It reads and writes regions, after the kernels queued so
// far.
#pragma once

#include "runtime/execution/device/packer.hpp"
#include "runtime/execution/device/staging.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::device {

/// Its staging memory is its own, so it can be used while an exchange is in flight.
class host_access {
public:
  /// All three outlive it.
  host_access(device_context& on, packer& packs, trace::recorder& recorded)
      : device_(on), packer_(packs), recorded_(recorded) {}

  /// The elements come packed. These two wait for the device, and the bytes that `read` gives last
  /// until the next call.
  const std::byte* read(const device_buffer& from, const regions::region& elements);
  void read_into(std::byte* to, const device_buffer& from, const regions::region& elements);
  void write(const device_buffer& to, const regions::region& elements,
             regions::value_source& values);

private:
  void write_staged(const device_buffer& to, const regions::selection& elements);

  device_context& device_;
  packer& packer_;
  trace::recorder& recorded_;
  pinned_results results_;
  host_staging on_host_;
  device_staging on_device_;
};

} // namespace dcl::device
