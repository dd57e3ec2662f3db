#include "runtime/platform/opencl/objects.hpp"

#include "runtime/platform/opencl/pocl.hpp"

namespace dcl::opencl {
namespace {

class event final : public backend::event {
public:
  explicit event(cl_event taken) : held(taken) {}

  [[nodiscard]] bool is_complete() const override {
    return held.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE;
  }
  void synchronize() const override { check(held.wait(), "running a kernel"); }
  [[nodiscard]] timestamps times() const override {
    return {static_cast<std::int64_t>(held.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>()),
            static_cast<std::int64_t>(held.getProfilingInfo<CL_PROFILING_COMMAND_START>()),
            static_cast<std::int64_t>(held.getProfilingInfo<CL_PROFILING_COMMAND_END>())};
  }

  const cl::Event held;
};

cl_mem buffer_of(const backend::memory& held) { return static_cast<const memory&>(held).buffer(); }

/// Calls `enqueue(cl_event*)`, and returns its code. An event is made only if it is wanted.
template <typename Enqueue>
cl_int with_event(backend::event_ptr* wanted, Enqueue enqueue) {
  if (wanted == nullptr) return enqueue(nullptr);
  cl_event made = nullptr;
  const cl_int code = enqueue(&made);
  if (code == CL_SUCCESS) *wanted = std::make_shared<event>(made);
  return code;
}

std::array<std::size_t, 3> as_sizes(const std::array<std::int64_t, 3>& sizes) {
  return {static_cast<std::size_t>(sizes[0]), static_cast<std::size_t>(sizes[1]),
          static_cast<std::size_t>(sizes[2])};
}

} // namespace

kernel::kernel(cl::Kernel held, const cl::Device& on) : built(std::move(held)) {
  const auto figure = [&](cl_kernel_work_group_info name) {
    std::int64_t value = 0;
    built.getWorkGroupInfo(on, name, &value);
    return value;
  };
  about_ = {built.getInfo<CL_KERNEL_FUNCTION_NAME>(),
            built.getInfo<CL_KERNEL_NUM_ARGS>(),
            figure(CL_KERNEL_WORK_GROUP_SIZE),
            figure(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
            figure(CL_KERNEL_LOCAL_MEM_SIZE),
            figure(CL_KERNEL_PRIVATE_MEM_SIZE)};
}

void kernel::set_value(std::size_t argument, std::span<const std::byte> value) {
  check(clSetKernelArg(built(), argument, value.size(), value.data()), "passing an argument");
}

void kernel::set_memory(std::size_t argument, const backend::memory* passed) {
  cl_mem buffer = passed != nullptr ? buffer_of(*passed) : nullptr;
  check(clSetKernelArg(built(), argument, sizeof(cl_mem), &buffer), "passing a buffer");
}

void kernel::set_local_bytes(std::size_t argument, std::size_t bytes) {
  check(clSetKernelArg(built(), argument, bytes, nullptr), "passing a local array");
}

stream::stream(const cl::Context& context, const cl::Device& on, bool is_timed) {
  cl_int code = CL_SUCCESS;
  queue_ = cl::CommandQueue(context, on, is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
  check(code, "making a queue");
  if (runs_in_calling_thread(on)) stack_.emplace();
}

void stream::launch(backend::kernel& launched, const backend::grid& over,
                    backend::event_ptr* ended) {
  const auto items = as_sizes(over.items);
  const auto group = as_sizes(over.group.value_or(over.items));
  const cl_int code = with_event(ended, [&](cl_event* made) {
    cl_int result = CL_SUCCESS;
    const auto call = [&] {
      result = clEnqueueNDRangeKernel(queue_(), static_cast<kernel&>(launched).built(),
                                      over.dimensions, nullptr, items.data(),
                                      over.group ? group.data() : nullptr, 0, nullptr, made);
    };
    stack_ ? stack_->call(std::cref(call)) : call();
    return result;
  });
  constexpr const char* doing = "launching a kernel";
  const bool is_for_size = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE;
  if (is_for_size || code == CL_OUT_OF_RESOURCES)
    throw backend::launch_refused(describe_error(code, doing), is_for_size);
  check(code, doing);
}

void stream::fill(backend::memory& to, std::size_t offset, std::size_t bytes,
                  std::span<const std::byte> pattern) {
  check(clEnqueueFillBuffer(queue_(), buffer_of(to), pattern.data(), pattern.size(), offset, bytes,
                            0, nullptr, nullptr),
        "filling a buffer");
}

void stream::copy(backend::memory& to, std::size_t to_offset, const backend::memory& from,
                  std::size_t from_offset, std::size_t bytes) {
  check(clEnqueueCopyBuffer(queue_(), buffer_of(from), buffer_of(to), from_offset, to_offset, bytes,
                            0, nullptr, nullptr),
        "copying a buffer");
}

void stream::upload(backend::memory& to, std::size_t offset, std::span<const std::byte> from,
                    backend::event_ptr* ended) {
  const auto enqueue = [&](cl_event* made) {
    return clEnqueueWriteBuffer(queue_(), buffer_of(to), CL_FALSE, offset, from.size(), from.data(),
                                0, nullptr, made);
  };
  check(with_event(ended, enqueue), "copying to the device");
}

void stream::download(std::span<std::byte> to, const backend::memory& from, std::size_t offset,
                      backend::event_ptr* ended) {
  const auto enqueue = [&](cl_event* made) {
    return clEnqueueReadBuffer(queue_(), buffer_of(from), CL_FALSE, offset, to.size(), to.data(), 0,
                               nullptr, made);
  };
  check(with_event(ended, enqueue), "copying from the device");
}

backend::event_ptr stream::record() {
  cl_event made = nullptr;
  check(clEnqueueMarkerWithWaitList(queue_(), 0, nullptr, &made), "queueing a marker");
  return std::make_shared<event>(made);
}

void stream::wait_for(const backend::event& other) {
  const cl::Event& awaited = static_cast<const event&>(other).held;
  // OpenCL lets a queue wait only for what another has been told to start.
  check(awaited.getInfo<CL_EVENT_COMMAND_QUEUE>().flush(), "starting a kernel");
  check(clEnqueueBarrierWithWaitList(queue_(), 1, &awaited(), nullptr), "queueing a barrier");
}

void stream::flush() { check(queue_.flush(), "starting a kernel"); }

void stream::synchronize() { check(queue_.finish(), "running a kernel"); }

} // namespace dcl::opencl
