// One OpenCL device, with its queues and programs. One thread uses it.
#pragma once

#include <array>
#include <map>

#include "dcl/plan/description.hpp"
#include "runtime/devices/device_info.hpp"
#include "runtime/devices/device_trace.hpp"
#include "runtime/devices/kernel_stacks.hpp"
#include "runtime/devices/launch_log.hpp"
#include "runtime/devices/launch_timer.hpp"

namespace dcl {

/// Kernels run in order on the main lane. The side lane copies halos while a kernel runs. Nothing
/// orders the two but the host's waiting.
enum class lane : std::uint8_t { main, side };

/// Some groups of a launch that are timed by themselves.
struct launch_piece {
  /// Of the commands that ran them.
  std::vector<cl::Event> events{};
  /// For the trace.
  int cell = -1;
  /// The one compute unit to run on, or -1 for all.
  int unit = -1;
};

/// Of the buffers on one device, the background's included.
struct memory_tally {
  std::int64_t bytes = 0;
  std::int64_t peak_bytes = 0;
};

class device {
public:
  explicit device(device_info described, device_trace traced = {});
  /// The same hardware and memory, with queues and totals of its own.
  device(const device& other, device_trace traced);

  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  [[nodiscard]] const cl::CommandQueue& queue(lane which = lane::main) const {
    return queues_[static_cast<int>(which)];
  }
  [[nodiscard]] cl::Device handle() const { return cl::Device(info_.handle, true); }

  /// Builds a source, or finds the one that was built from the same text and options.
  const cl::Program& program(const source_description& source);
  cl::Kernel kernel(const source_description& source, const std::string& name);
  [[nodiscard]] cl::Buffer allocate(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                                    void* host = nullptr) const;

  /// Throws input_error if a kernel needs more than there is, on which PoCL would end the process.
  void require_local_memory(const std::string& kernel, std::size_t bytes) const;
  /// Queues a kernel on the main lane, and waits only to keep the queue short. Returns OpenCL's
  /// code. Reports call it `shown_name`, or else by its name in the program, and count it as
  /// `shown` if that has items.
  [[nodiscard]] cl_int run(const cl::Kernel& launched, const cl::NDRange& global,
                           const cl::NDRange& local, const std::string& shown_name = {},
                           launch_work shown = {});
  /// The compute units that a piece can be given one of. 0 if the device cannot be divided.
  [[nodiscard]] int separate_units() const { return static_cast<int>(unit_queues_.size()); }
  /// Marks the present end of the main lane, for `wait_for_mark`.
  void mark();
  void wait_for_mark();
  /// Starts what is queued on a lane, and gives the event of its end.
  [[nodiscard]] cl::Event end_of(lane which) const;
  void flush(lane which = lane::main) const { check(queue(which).flush(), "starting a kernel"); }
  void finish(lane which = lane::main);
  /// Waits until `finish` would not take long.
  void catch_up() { timer_.collect_long(); }

  void time_every_launch(bool does = true) { timer_.times_all = does; }
  /// Complete after `finish`.
  [[nodiscard]] double busy_seconds() const { return timer_.busy_seconds(); }
  [[nodiscard]] const kernel_totals& totals() const { return timer_.totals(); }
  [[nodiscard]] double build_seconds() const { return build_seconds_; }

  device_trace trace;
  /// The launch that the kernels which are run from now on belong to.
  launch_label launch;
  /// While it is set, the kernels that are run belong to it.
  launch_piece* piece = nullptr;
  const std::shared_ptr<memory_tally> memory = std::make_shared<memory_tally>();

private:
  [[nodiscard]] cl::CommandQueue queue_on(const cl::Device& member, bool is_timed) const;
  void make_lanes();

  device_info info_;
  /// PoCL's context and queues do not keep them alive.
  std::vector<cl::Device> units_;
  cl::Context context_;
  std::array<cl::CommandQueue, 2> queues_;
  std::map<std::string, cl::Program> programs_;
  cl::Event mark_;

  /// For kernels too short to be worth waking threads for. It shares the main lane's memory.
  cl::CommandQueue inline_queue_;
  std::vector<cl::CommandQueue> unit_queues_;
  launch_timer timer_{false};
  /// Whether even the main lane runs kernels in the calling thread.
  bool is_inline_ = false;
  kernel_stack inline_stack_;
  launch_log log_;
  double build_seconds_ = 0;
};

} // namespace dcl
