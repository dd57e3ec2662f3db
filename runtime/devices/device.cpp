#include "runtime/devices/device.hpp"

#include <fmt/core.h>

#include <chrono>

#include "core/errors.hpp"

namespace dcl {

device::device(device_info described) : info_(std::move(described)) {
  cl_int code = CL_SUCCESS;
  context_ = cl::Context(handle(), nullptr, nullptr, nullptr, &code);
  check(code, "opening the device");
  for (const lane which : {lane::main, lane::side}) {
    queues_[static_cast<int>(which)] = cl::CommandQueue(
        context_, handle(), which == lane::main ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    check(code, "making a queue");
  }
}

const cl::Program& device::program(const source_description& source) {
  cl::Program& built = programs_[source.options + '\n' + source.text];
  if (built() != nullptr) return built;
  for (const std::string& extension : source.extensions) {
    if (!info_.has_extension(extension)) {
      throw run_error(fmt::format("{} needs {}, which the device {} does not have", source.name,
                                  extension, info_.name));
    }
  }
  const auto start = std::chrono::steady_clock::now();
  cl_int code = CL_SUCCESS;
  built = cl::Program(context_, source.text, false, &code);
  check(code, "loading a program");
  // Warnings were the compiler's to give. Here every rank would repeat them.
  if (built.build(("-cl-std=CL1.2 -w " + source.options).c_str()) != CL_SUCCESS) {
    throw input_error(fmt::format("the driver of {} cannot build {}:\n{}", info_.name, source.name,
                                  built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle())));
  }
  build_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return built;
}

cl::Kernel device::kernel(const source_description& source, const std::string& name) {
  cl_int code = CL_SUCCESS;
  cl::Kernel made(program(source), name.c_str(), &code);
  check(code, "loading a kernel");
  return made;
}

cl::Buffer device::allocate(std::size_t bytes, cl_mem_flags flags, void* host) const {
  // NVIDIA's driver accepts a larger buffer, and then never returns from using it.
  if (bytes > static_cast<std::size_t>(info_.largest_allocation))
    throw_opencl_error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "allocating");
  cl_int code = CL_SUCCESS;
  cl::Buffer made(context_, flags, bytes, host, &code);
  check(code, "allocating");
  return made;
}

cl_int device::run(const cl::Kernel& launched, const cl::NDRange& global,
                   const cl::NDRange& local) {
  std::size_t key = std::hash<cl_kernel>()(launched());
  for (std::size_t d = 0; d < global.dimensions(); ++d) key = key * 1000003 + global.get()[d];
  timing& last = timings_[key % timings_.size()];
  if (last.key == key && last.untimed_left > 0) {
    --last.untimed_left;
    busy_seconds_ += last.seconds;
    return queue().enqueueNDRangeKernel(launched, cl::NullRange, global, local);
  }
  if (timed_begun_ - timed_ended_ == timed_.size()) collect_oldest_timing();
  timed_launch& next = timed_[timed_begun_ % timed_.size()];
  const cl_int code =
      queue().enqueueNDRangeKernel(launched, cl::NullRange, global, local, nullptr, &next.event);
  if (code != CL_SUCCESS) return code;
  next.key = key;
  ++timed_begun_;
  constexpr double long_launch = 100e-6;
  if (last.key == key && last.seconds < long_launch) last.untimed_left = 31;
  return queue().flush();
}

void device::collect_oldest_timing() {
  timed_launch& oldest = timed_[timed_ended_++ % timed_.size()];
  check(oldest.event.wait(), "running a kernel");
  const double seconds =
      1e-9 * static_cast<double>(oldest.event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                 oldest.event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
  busy_seconds_ += seconds;
  timing& last = timings_[oldest.key % timings_.size()];
  last = {oldest.key, seconds, last.key == oldest.key ? last.untimed_left : 0};
  oldest.event = cl::Event();
}

void device::mark() {
  check(queue().enqueueMarkerWithWaitList(nullptr, &mark_), "queueing a marker");
}

void device::wait_for_mark() { check(mark_.wait(), "running a kernel"); }

void device::finish(lane which) {
  check(queue(which).finish(), which == lane::main ? "running a kernel" : "copying a halo");
  while (which == lane::main && timed_ended_ < timed_begun_) collect_oldest_timing();
}

} // namespace dcl
