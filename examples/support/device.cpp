#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdexcept>

#include "examples/support/plain.hpp"

namespace plain {
namespace {

template <typename Handle, cl_int (*Release)(Handle)>
struct releaser {
  void operator()(Handle handle) const { Release(handle); }
};

template <typename Handle, cl_int (*Release)(Handle)>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser<Handle, Release>>;

void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(std::string("cannot ") + action + ": OpenCL error " +
                           std::to_string(status));
}

cl_device_id first_device(cl_device_type type) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return nullptr;
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the platforms");
  for (cl_platform_id platform : platforms) {
    cl_device_id found = nullptr;
    if (clGetDeviceIDs(platform, type, 1, &found, nullptr) == CL_SUCCESS) return found;
  }
  return nullptr;
}

std::string build_log(cl_program program, cl_device_id id) {
  std::size_t size = 0;
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log;
}

} // namespace

struct device_memory {
  owned<cl_mem, clReleaseMemObject> handle;
};

struct device_kernel {
  owned<cl_kernel, clReleaseKernel> handle;
};

struct device_queue {
  cl_device_id id = nullptr;
  owned<cl_context, clReleaseContext> context;
  owned<cl_command_queue, clReleaseCommandQueue> handle;
  owned<cl_program, clReleaseProgram> program;
};

device::device(const std::string& kind) : queue_(std::make_shared<device_queue>()) {
  cl_device_id& id = queue_->id;
  id = first_device(kind == "cpu" ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
  if (id == nullptr && kind == "auto") id = first_device(CL_DEVICE_TYPE_ALL);
  if (id == nullptr) throw std::runtime_error("found no OpenCL device for --devices " + kind);

  cl_int status = CL_SUCCESS;
  queue_->context.reset(clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status));
  check(status, "open the device");
  queue_->handle.reset(clCreateCommandQueue(queue_->context.get(), id, 0, &status));
  check(status, "make a queue");
}

void device::build(const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(queue_->context.get(), 1, &text, nullptr, &status);
  check(status, "make a program");
  queue_->program.reset(program);
  if (clBuildProgram(program, 1, &queue_->id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    throw std::runtime_error("the kernels do not build:\n" + build_log(program, queue_->id));
  }
}

kernel device::find_kernel(const std::string& name) {
  cl_int status = CL_SUCCESS;
  kernel found = std::make_shared<device_kernel>();
  found->handle.reset(clCreateKernel(queue_->program.get(), name.c_str(), &status));
  check(status, ("find the kernel " + name).c_str());
  return found;
}

buffer device::zeros(const layout& form) {
  cl_int status = CL_SUCCESS;
  buffer made{form, std::make_shared<device_memory>()};
  made.memory->handle.reset(
      clCreateBuffer(queue_->context.get(), CL_MEM_READ_WRITE, form.bytes(), nullptr, &status));
  check(status, "allocate a buffer");
  const std::uint64_t zero = 0;
  fill(made, &zero);
  return made;
}

void device::fill(const buffer& to, const void* scalar) {
  check(clEnqueueFillBuffer(queue_->handle.get(), to.memory->handle.get(), scalar,
                            to.form.scalar_bytes, 0, to.form.bytes(), 0, nullptr, nullptr),
        "fill a buffer");
}

void device::launch(const kernel& launched, std::initializer_list<argument> arguments,
                    const extents& global, const extents& local) {
  cl_kernel handle = launched->handle.get();
  cl_uint index = 0;
  for (const argument& passed : arguments) {
    cl_mem memory = passed.memory != nullptr ? passed.memory->handle.get() : nullptr;
    check(memory != nullptr ? clSetKernelArg(handle, index, sizeof(cl_mem), &memory)
                            : clSetKernelArg(handle, index, passed.size, passed.value),
          "set an argument");
    ++index;
  }
  const std::vector<std::size_t> items(global.begin(), global.end());
  const std::vector<std::size_t> group(local.begin(), local.end());
  check(clEnqueueNDRangeKernel(queue_->handle.get(), handle, items.size(), nullptr, items.data(),
                               group.empty() ? nullptr : group.data(), 0, nullptr, nullptr),
        "launch a kernel");
}

void device::write(const buffer& to, const void* from) {
  check(clEnqueueWriteBuffer(queue_->handle.get(), to.memory->handle.get(), CL_TRUE, 0,
                             to.form.bytes(), from, 0, nullptr, nullptr),
        "write a buffer");
}

void device::read(const buffer& from, void* to) {
  check(clEnqueueReadBuffer(queue_->handle.get(), from.memory->handle.get(), CL_TRUE, 0,
                            from.form.bytes(), to, 0, nullptr, nullptr),
        "read a buffer");
}

void device::finish() { check(clFinish(queue_->handle.get()), "finish the queue"); }

} // namespace plain
