#include "runtime/devices/device.hpp"

#include <fmt/format.h>

#include <chrono>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/devices/pocl.hpp"

namespace dcl {
namespace {

/// None unless they are wanted, and the device can be divided.
std::vector<cl::Device> units_of(const device_info& info, cl::Device whole) {
  constexpr int most_units = 256;
  std::vector<cl::Device> units;
  if (!info.shows_units || info.is_gpu || info.compute_units == 1 ||
      info.compute_units > most_units)
    return units;
  const std::array<cl_device_partition_property, 3> one_each{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  if (whole.createSubDevices(one_each.data(), &units) != CL_SUCCESS) units.clear();
  return units;
}

} // namespace

device::device(device_info described, device_trace traced)
    : trace(std::move(traced)), info_(std::move(described)) {
  cl_int code = CL_SUCCESS;
  std::vector<cl::Device> members{handle()};
  if (const cl::Device twin = info_.works_in_host_memory ? inline_twin_of(handle()) : cl::Device();
      twin() != nullptr)
    members.push_back(twin);
  const bool has_twin = members.size() > 1;
  units_ = units_of(info_, handle());
  members.insert(members.end(), units_.begin(), units_.end());
  context_ = cl::Context(members, nullptr, nullptr, nullptr, &code);
  check(code, "opening the device");
  make_lanes();
  for (const cl::Device& unit : units_) unit_queues_.push_back(queue_on(unit, true));
  if (!has_twin) return;
  inline_queue_ = queue_on(members[1], true);
  timer_ = launch_timer(true);
}

device::device(const device& other, device_trace traced)
    : trace(std::move(traced)),
      memory(other.memory),
      info_(other.info_),
      context_(other.context_),
      programs_(other.programs_) {
  make_lanes();
}

cl::CommandQueue device::queue_on(const cl::Device& member, bool is_timed) const {
  cl_int code = CL_SUCCESS;
  cl::CommandQueue made(context_, member, is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
  check(code, "making a queue");
  return made;
}

void device::make_lanes() {
  is_inline_ = runs_in_calling_thread(handle());
  queues_ = {queue_on(handle(), true), queue_on(handle(), trace.is_wanted())};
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
  // A run's time leaves out its builds, so no kernel may run during one.
  finish();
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

void device::require_local_memory(const std::string& kernel, std::size_t bytes) const {
  if (bytes <= static_cast<std::size_t>(info_.local_memory_bytes)) return;
  throw input_error(fmt::format("'{}' needs {} of local memory, and the device {} has {}", kernel,
                                byte_size(static_cast<double>(bytes)), info_.name,
                                byte_size(static_cast<double>(info_.local_memory_bytes))));
}

cl_int device::run(const cl::Kernel& launched, const cl::NDRange& global, const cl::NDRange& local,
                   const std::string& shown_name, launch_work shown) {
  if (shown.items == 0) {
    shown.items = shown.groups = 1;
    for (std::size_t d = 0; d < global.dimensions(); ++d) {
      shown.items *= static_cast<double>(global.get()[d]);
      shown.groups *= static_cast<double>(global.get()[d]) /
                      static_cast<double>(local.dimensions() > 0 ? local.get()[d] : 1);
    }
  }
  const kernel_label label{shown.groups, piece != nullptr ? piece->cell : -1,
                           piece != nullptr ? piece->unit : -1};
  if (label.unit >= 0) shown.share_of_device = 1.0 / separate_units();
  launch_timer::kind& kind = timer_.kind_of(launched, shown_name, shown.items);
  const bool runs_inline = kind.runs_inline && piece == nullptr;
  if (runs_inline) {
    check(queue().finish(), "running a kernel");
    log_.note_all_ended();
  }
  const cl::CommandQueue& on = runs_inline       ? inline_queue_
                               : label.unit >= 0 ? unit_queues_[label.unit]
                                                 : queue();
  cl::Event* timed = timer_.count(kind, shown, piece != nullptr);
  cl::Event& logged =
      log_.add(kind.kernel->first, {launch.number, shown_name.empty() ? 0 : launch.line});
  const bool runs_here = runs_inline || is_inline_;
  // An event for each launch costs nothing beside waking a CPU's threads, but would slow a GPU.
  const bool logs_event = !runs_here && !info_.is_gpu;
  const auto enqueue = [&](cl::Event* event) {
    cl_int result = CL_SUCCESS;
    const auto call = [&] {
      result = on.enqueueNDRangeKernel(launched, cl::NullRange, global, local, nullptr, event);
    };
    runs_here ? inline_stack_.call(std::cref(call)) : call();
    return result;
  };
  const cl_int code = trace.queue(track::device, kind.kernel->first, shown.items,
                                  timed == nullptr && logs_event ? &logged : timed, enqueue, label);
  if (code != CL_SUCCESS) return code;
  if (runs_here) log_.note_all_ended();
  if (logs_event && timed != nullptr) logged = *timed;
  if (piece != nullptr) piece->events.push_back(*timed);
  if (runs_inline) return on.finish();
  return timed != nullptr ? on.flush() : CL_SUCCESS;
}

void device::mark() {
  check(queue().enqueueMarkerWithWaitList(nullptr, &mark_), "queueing a marker");
}

cl::Event device::end_of(lane which) const {
  cl::Event end;
  check(queue(which).enqueueMarkerWithWaitList(nullptr, &end), "queueing a marker");
  flush(which);
  return end;
}

void device::wait_for_mark() { check(mark_.wait(), "running a kernel"); }

void device::finish(lane which) {
  check(queue(which).finish(), which == lane::main ? "running a kernel" : "copying a halo");
  if (which == lane::main) {
    log_.note_all_ended();
    timer_.collect_all();
  }
  trace.collect();
}

} // namespace dcl
