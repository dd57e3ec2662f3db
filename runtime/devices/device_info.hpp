// The devices that a process can see.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/pocl_names.hpp"

struct _cl_device_id; // NOLINT(bugprone-reserved-identifier): OpenCL's own name

namespace dcl {

struct device_info {
  _cl_device_id* handle = nullptr;
  std::string name;
  std::string platform;
  /// The same in every process of a node, whatever order or subset of devices each is shown.
  /// Two devices of one platform never have the same.
  std::string identity;
  /// As Linux writes it, such as "0000:3b:00.0". Empty if the driver does not tell.
  std::string pci_address;
  /// Accelerators count as GPUs. Emulators of them are not listed at all.
  bool is_gpu = false;
  /// Whether kernels are known to work in place on host memory that is lent to the device.
  bool works_in_host_memory = false;
  int compute_units = 1;
  /// How many floats one of its vectors holds.
  int vector_lanes = 1;
  /// Whether it is PoCL's, which is known to fuse only the products that the text lets it.
  bool is_pocl_cpu = false;
  std::string driver_version;
  std::int64_t memory_bytes = 0;
  /// Whether that is less than the driver offers, because of the job's cgroup.
  bool is_memory_limited = false;
  /// How many workers of the job divide that memory.
  std::int64_t sharers = 1;
  std::int64_t largest_allocation = 0;
  std::int64_t local_memory_bytes = 0;
  /// With a space before and after each.
  std::string extensions;
  /// Whether the job wants to see what each compute unit does.
  bool shows_units = false;

  /// A kernel that goes through its data at this many bytes a second is taken to be bound by
  /// memory. It is about a third of what a core or a multiprocessor can stream.
  [[nodiscard]] double streaming_speed() const { return compute_units * (is_gpu ? 6e9 : 3e9); }

  /// For a CPU, whose driver offers the node's memory whatever the job is allowed.
  void limit_memory(std::int64_t bytes) {
    if (is_gpu || bytes >= memory_bytes) return;
    is_memory_limited = true;
    memory_bytes = bytes;
    largest_allocation = std::min(largest_allocation, bytes);
  }

  /// PoCL names one processor after the driver that runs it.
  [[nodiscard]] std::string model() const { return is_pocl_cpu ? processor_in(name) : name; }
  [[nodiscard]] bool has_extension(const std::string& extension) const {
    return extensions.find(' ' + extension + ' ') != std::string::npos;
  }
};

constexpr const char* how_to_get_a_device =
    "Install the GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU.";

/// Every GPU once, and then the CPU devices of one platform. This opens the OpenCL drivers.
std::vector<device_info> find_devices();

} // namespace dcl
