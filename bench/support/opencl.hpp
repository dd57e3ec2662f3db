// A baseline's device, and memory that both it and MPI can use.
#pragma once

#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <sys/mman.h>

#include <CL/opencl.hpp>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "bench/support/baseline.hpp"

namespace by_hand {

inline cl::Device choose_device(const settings& given) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(given.wants_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
    if (!devices.empty()) return devices[given.rank_on_node % devices.size()];
  }
  throw std::runtime_error("found no such OpenCL device");
}

/// On a CPU the first id is worked out in 32 bits, so that PoCL's vector loop has narrower lanes.
inline cl::Program built(const cl::Context& context, const settings& given,
                         const std::string& source) {
  constexpr const char* narrow_first_id = R"(
#define get_global_id(d) ((d) != 0 ? get_global_id(d) : (size_t)((uint)get_local_id(0) + \
    (uint)(get_group_id(0) * get_local_size(0) + get_global_offset(0))))
)";
  const std::string text = given.wants_gpu ? source : narrow_first_id + source;
  try {
    return {context, text, true};
  } catch (const cl::Error&) {
    // Ranks race to fill PoCL's cache, and a loser then finds the winner's build.
    return {context, text, true};
  }
}

template <typename... Arguments>
cl::Kernel bound_kernel(const cl::Program& program, const char* name,
                        const Arguments&... arguments) {
  cl::Kernel kernel(program, name);
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
  return kernel;
}

/// A buffer, and host memory of its size for messages. On a CPU the two are one, in huge pages. On
/// a GPU the host's is pinned.
class twin_buffer {
public:
  twin_buffer(const cl::CommandQueue& queue, std::size_t bytes, bool on_gpu)
      : queue_(queue), on_gpu_(on_gpu) {
    const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
    if (on_gpu) {
      device = cl::Buffer(context, CL_MEM_READ_WRITE, bytes);
      pinned_ = cl::Buffer(context, CL_MEM_ALLOC_HOST_PTR, bytes);
      host = static_cast<std::byte*>(
          queue.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes));
      return;
    }
    // Buffers that start alike in their pages would contend for the same sets of the cache.
    static std::size_t made = 0;
    const std::size_t stagger = made++ % 16 * 4352;
    constexpr std::size_t huge_page = 2 << 20;
    const std::size_t whole = (stagger + bytes + huge_page - 1) / huge_page * huge_page;
    pages_.reset(std::aligned_alloc(huge_page, whole), std::free);
    madvise(pages_.get(), whole, MADV_HUGEPAGE);
    host = static_cast<std::byte*>(pages_.get()) + stagger;
    device = cl::Buffer(context, CL_MEM_USE_HOST_PTR, bytes, host);
  }

  /// These queue a copy, if one is needed.
  void download(std::size_t begin, std::size_t end) const {
    if (on_gpu_ && begin < end)
      queue_.enqueueReadBuffer(device, CL_FALSE, begin, end - begin, host + begin);
  }
  void upload(std::size_t begin, std::size_t end) const {
    if (on_gpu_ && begin < end)
      queue_.enqueueWriteBuffer(device, CL_FALSE, begin, end - begin, host + begin);
  }

  [[nodiscard]] std::vector<std::byte> read(std::size_t begin, std::size_t end) const {
    download(begin, end);
    queue_.finish();
    return {host + begin, host + end};
  }

  cl::Buffer device;
  std::byte* host = nullptr;

private:
  cl::CommandQueue queue_;
  bool on_gpu_;
  cl::Buffer pinned_;
  std::shared_ptr<void> pages_;
};

/// Keeps between one and two batches of steps queued, for a rank that nothing else holds back.
class throttle {
public:
  void after_step(const cl::CommandQueue& queue, int step) {
    constexpr int batch = 128;
    if (step % batch != 0) return;
    if (step > 0) last_batch_.wait();
    queue.enqueueMarkerWithWaitList(nullptr, &last_batch_);
    queue.flush();
  }

private:
  cl::Event last_batch_;
};

} // namespace by_hand
