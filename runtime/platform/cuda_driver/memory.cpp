#include "runtime/platform/cuda_driver/memory.hpp"

#include <algorithm>
#include <random>

namespace dcl::cuda_driver {
namespace {

struct memory_name {
  ipc_handle handle;
  std::uint64_t process;
  /// These two are for the owner's process, where the driver refuses the handle.
  device_address start;
  context_handle owner;
  std::uint64_t unused;
};

/// Process ids can be equal in different containers.
std::uint64_t own_process() {
  static const std::uint64_t number = [] {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
  }();
  return number;
}

std::shared_ptr<const void> owner_of(const context& in, device_address start,
                                     const driver_call<device_address>& free) {
  // The driver does not promise to wait for the commands that use it.
  return {std::bit_cast<const void*>(start), [in, start, free](const void*) {
            in.enter().synchronize_context();
            free(start);
          }};
}

std::unique_ptr<memory> padded_allocation(const context& in, std::size_t bytes,
                                          std::size_t padding) {
  device_address start = 0;
  check(in.enter().allocate(&start, bytes + 2 * padding), "allocating");
  return std::make_unique<memory>(start + padding, owner_of(in, start, driver().free));
}

} // namespace

backend::memory_ptr allocate(const context& in, std::size_t bytes) {
  // A stencil may load a row beyond its buffer, and discard the values.
  constexpr std::size_t alignment = 256;
  constexpr std::size_t most_padding = 1 << 16;
  return padded_allocation(in, bytes,
                           std::min(bytes / alignment * alignment + alignment, most_padding));
}

backend::shared<backend::memory> share_memory(const context& in, std::size_t bytes) {
  // The driver shares whole blocks of this size, which should hold nothing else.
  constexpr std::size_t block = 2 << 20;
  std::unique_ptr<memory> made = padded_allocation(in, (bytes + block - 1) / block * block, 0);
  memory_name name{{}, own_process(), made->start, in.handle, 0};
  check(in.enter().export_memory(&name.handle, made->start), "sharing memory");
  return {std::move(made), std::bit_cast<backend::shared_name>(name)};
}

backend::memory_ptr open_memory(const context& in, const backend::shared_name& name) {
  constexpr const char* doing = "opening another GPU's memory";
  const auto named = std::bit_cast<memory_name>(name);
  if (named.process == own_process()) {
    const status result =
        named.owner == in.handle ? 0 : in.enter().enable_peer_access(named.owner, 0);
    if (result != code::peer_access_already_enabled) check(result, doing);
    return std::make_unique<memory>(named.start, nullptr);
  }
  constexpr unsigned enables_peer_access = 1;
  device_address start = 0;
  check(in.enter().import_memory(&start, named.handle, enables_peer_access), doing);
  return std::make_unique<memory>(start, owner_of(in, start, driver().close_import));
}

} // namespace dcl::cuda_driver
