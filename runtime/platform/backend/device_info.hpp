// What a back end says of a device before it is opened.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace dcl::backend {

class device;

/// The back end that a user asks for.
enum class backend_choice : std::uint8_t { automatic, opencl, cuda };

/// How a device works. The runtime chooses its methods by these, and not by the kind of device.
struct capabilities {
  /// Kernels work in place on host memory, so the host and MPI reach buffers with no copy.
  bool host_addressable = false;
  /// Kernels can write to pinned host memory, which spares a small result a copy.
  bool reaches_pinned_memory = false;
  /// Other devices of the node can open its memory, and wait for its counters.
  bool shares_memory = false;
  /// Launches can be held back, and replayed together as a graph.
  bool has_graphs = false;
  /// Kernels lose little by translating their addresses, which would keep a CPU from using vectors.
  bool cheap_translation = false;
  /// Kernels run on the host's cores and in its memory, so a host that spins slows them.
  bool uses_host_cores = false;
  /// Even the usual stream runs kernels in the thread that queues them.
  bool runs_in_calling_thread = false;
  /// The driver compiles a kernel anew for each shape of work-group.
  bool compiles_for_each_shape = false;
  /// Work-items run in lock step as warps, and the device needs thousands of them to be busy.
  bool has_warps = false;
  /// Those warps behave as a CUDA kernel expects.
  bool has_cuda_warps = false;
  /// It loads a `ptx_kernel`.
  bool runs_ptx = false;
  /// The driver is known to fuse only the products that the text lets it.
  bool fuses_as_written = false;
  /// The driver miscompiles barriers in some kinds of control flow.
  bool needs_simple_barriers = false;

  static capabilities of_gpu() { return {.cheap_translation = true, .has_warps = true}; }
  static capabilities of_cpu() {
    return {.uses_host_cores = true, .compiles_for_each_shape = true};
  }
};

struct device_info {
  /// Opens the device as this describes it, which may be with fewer capabilities than were found.
  std::function<std::shared_ptr<device>(const device_info&)> open;

  std::string name;
  /// The same for devices that round alike.
  std::string model;
  std::string platform;
  /// "opencl" or "cuda", as users name it.
  std::string backend = "opencl";
  /// Why its vendor's own back end does not drive it, if there is one that was not declined.
  std::string fallback_reason;
  std::string driver_version;
  /// The same in every process of a node, whatever order or subset of devices each is shown.
  /// Two devices of one platform never have the same.
  std::string identity;
  /// As Linux writes it, such as "0000:3b:00.0". Empty if the driver does not tell.
  std::string pci_address;
  /// The kind that users choose by, and that sensors and power models go by. Accelerators count as
  /// GPUs. Emulators of them are not listed at all.
  bool is_gpu = false;
  capabilities can;
  /// OpenCL's names, with a space before and after each.
  std::string extensions;
  /// For `wrapping::unit`. Empty if a kernel cannot tell which compute unit runs it.
  std::string unit_statement;

  int compute_units = 1;
  /// How many floats one of its vectors holds.
  int vector_lanes = 1;
  /// The most work-items in a group, and along each of its dimensions.
  std::int64_t largest_group = 1;
  std::array<std::int64_t, 3> largest_group_along{1, 1, 1};
  /// The most groups along each dimension of one launch.
  std::array<std::int64_t, 3> most_groups_along{INT64_MAX, INT64_MAX, INT64_MAX};
  /// A kernel is built for groups of up to this size, unless its image asks for more.
  std::int64_t usual_group_limit = INT64_MAX;

  std::int64_t memory_bytes = 0;
  /// Whether that is less than the driver offers, because of the job's cgroup.
  bool is_memory_limited = false;
  /// How many workers of the job divide that memory.
  std::int64_t sharers = 1;
  std::int64_t largest_allocation = 0;
  std::int64_t local_memory_bytes = 0;
  /// The unit in which it maps its own memory into an `address_range`, or 0 if it cannot.
  std::int64_t page_bytes = 0;
  /// The cache that all its compute units share, where tiles are worth keeping there. Otherwise 0.
  std::int64_t shared_cache_bytes = 0;
  /// Whether the job wants a stream for each compute unit, to see what each does.
  bool shows_units = false;

  /// A kernel that goes through its data at this many bytes a second is taken to be bound by
  /// memory. It is about a third of what a core or a multiprocessor can stream.
  [[nodiscard]] double streaming_speed() const {
    return compute_units * (can.uses_host_cores ? 3e9 : 6e9);
  }

  /// A CPU's driver offers the node's memory, whatever the job is allowed.
  void limit_host_memory(std::int64_t bytes) {
    if (!can.uses_host_cores || bytes >= memory_bytes) return;
    is_memory_limited = true;
    memory_bytes = bytes;
    largest_allocation = std::min(largest_allocation, bytes);
  }

  [[nodiscard]] bool has_extension(const std::string& extension) const {
    return extensions.find(' ' + extension + ' ') != std::string::npos;
  }
};

} // namespace dcl::backend
