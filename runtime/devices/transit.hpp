// Moves regions between a device's buffers and packed host memory.
#pragma once

#include "runtime/devices/device_buffer.hpp"
#include "runtime/devices/pinned_memory.hpp"

namespace dcl {

/// A region, made ready to be moved again and again on one device.
class selection {
public:
  explicit selection(const region& elements);

  [[nodiscard]] const std::vector<block>& blocks() const { return blocks_; }
  [[nodiscard]] int64_t count() const { return count_; }
  /// Whether a kernel packs it faster than a copy for each run would move it.
  [[nodiscard]] bool is_scattered() const { return is_scattered_; }
  /// The blocks, as the packing kernel reads them.
  const cl::Buffer& table(const device& on);

private:
  std::vector<block> blocks_;
  int64_t count_;
  bool is_scattered_;
  cl::Buffer table_;
};

/// Host memory, pinned for a device that copies, in which regions lie packed at given offsets.
///
/// Out of the device: `gather`, then `download`, then wait for the lane. Into it: `upload`, wait if
/// that was the side lane, then `scatter`. Gathering and scattering are kernels on the main lane.
/// For a buffer in host memory they do nothing, and the copies happen at once: the caller has
/// waited for the kernels that touch those elements.
class transit {
public:
  explicit transit(device& on) : device_(on) {}
  transit(const transit&) = delete;
  transit& operator=(const transit&) = delete;

  /// If it has to grow, it waits for the device and loses its contents.
  void reserve(std::size_t bytes);
  [[nodiscard]] std::byte* data() const { return data_; }

  void gather(const device_buffer& from, selection& elements, std::size_t offset);
  void download(const device_buffer& from, const selection& elements, std::size_t offset, lane on);
  void upload(const device_buffer& to, const selection& elements, std::size_t offset, lane on);
  void scatter(const device_buffer& to, selection& elements, std::size_t offset);

  /// All the steps, for one region at the start of the memory. They wait for the device.
  std::byte* read(const device_buffer& from, selection& elements);
  void write(const device_buffer& to, selection& elements);
  /// The same as `read`, into other memory.
  void read_into(std::byte* to, const device_buffer& from, selection& elements);

private:
  void copy_down(std::byte* to, const device_buffer& from, const selection& elements,
                 std::size_t offset, lane on);
  const cl::Buffer& scratch();
  void run_packing(const device_buffer& buffer, selection& elements, std::size_t offset,
                   bool gathers);

  device& device_;
  std::size_t capacity_ = 0;
  std::byte* data_ = nullptr;
  std::optional<pinned_memory> pinned_;
  std::vector<std::byte> pageable_;
  /// The packed data's twin on the device, made only if something is scattered.
  cl::Buffer scratch_;
  /// By the size of a word, and whether the buffer is folded.
  std::map<std::pair<std::size_t, bool>, cl::Kernel> packing_kernels_;
};

/// Offsets in a transit are multiples of this, so that any element is aligned.
constexpr std::size_t transit_alignment = 16;

} // namespace dcl
