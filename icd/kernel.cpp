#include "icd/kernel.hpp"

#include <algorithm>

#include "icd/cluster.hpp"

namespace dcl::icd {
namespace {

std::shared_ptr<executable> executable_of(program& owner) {
  const std::lock_guard lock(owner.mutex);
  require(owner.built != nullptr, CL_INVALID_PROGRAM_EXECUTABLE);
  return owner.built;
}

std::shared_ptr<kernel> kernel_of(const std::shared_ptr<program>& owner,
                                  const std::shared_ptr<executable>& built, std::size_t index) {
  auto made = std::make_shared<kernel>();
  made->owner = owner;
  made->built = built;
  made->index = index;
  require(built->can_run(index), CL_INVALID_KERNEL_DEFINITION);
  made->arguments.resize(made->outline().arguments.size());
  return made;
}

cl_kernel create_kernel(cl_program handle, const char* name) {
  const std::shared_ptr<program> owner = find<program>(handle);
  const std::shared_ptr<executable> built = executable_of(*owner);
  require(name != nullptr, CL_INVALID_VALUE);
  const auto found = std::ranges::find(built->kernels, name, &to_compiler::kernel_outline::name);
  require(found != built->kernels.end(), CL_INVALID_KERNEL_NAME);
  const std::shared_ptr<kernel> made = kernel_of(owner, built, found - built->kernels.begin());
  // A kernel that is asked for by name is likely to be launched.
  built->prepare_ahead(made->index);
  return publish(made);
}

void create_kernels(cl_program handle, cl_uint room, cl_kernel* to, cl_uint* count) {
  const std::shared_ptr<program> owner = find<program>(handle);
  const std::shared_ptr<executable> built = executable_of(*owner);
  require(to == nullptr || room >= built->kernels.size(), CL_INVALID_VALUE);
  cl_uint made = 0;
  for (std::size_t i = 0; i < built->kernels.size(); ++i) {
    if (!built->can_run(i)) continue;
    if (to != nullptr) to[made] = publish(kernel_of(owner, built, i));
    ++made;
  }
  if (count != nullptr) *count = made;
}

kernel::argument argument_for(const kernel& taker, const to_compiler::argument& wanted,
                              std::size_t bytes, const void* value) {
  if (wanted.passed == passing::value) {
    require(value != nullptr, CL_INVALID_ARG_VALUE);
    require(bytes == wanted.bytes, CL_INVALID_ARG_SIZE);
    return {true, {static_cast<const char*>(value), bytes}};
  }
  if (wanted.passed == passing::local_pointer) {
    require(value == nullptr, CL_INVALID_ARG_VALUE);
    require(bytes > 0, CL_INVALID_ARG_SIZE);
    return {true, saved(bytes)};
  }
  require(bytes == sizeof(void*), CL_INVALID_ARG_SIZE);
  cl_mem handle = nullptr;
  if (value != nullptr) std::memcpy(&handle, value, bytes);
  if (handle == nullptr) return {true, ""};
  const std::shared_ptr<memory> buffer = find<memory>(handle);
  require(buffer->owner == taker.owner->owner, CL_INVALID_MEM_OBJECT);
  return {true, "", buffer, buffer->range};
}

void set_argument(cl_kernel handle, cl_uint index, std::size_t bytes, const void* value) {
  const std::shared_ptr<kernel> taker = find<kernel>(handle);
  require(index < taker->outline().arguments.size(), CL_INVALID_ARG_INDEX);
  kernel::argument given = argument_for(*taker, taker->outline().arguments[index], bytes, value);
  const std::lock_guard lock(taker->mutex);
  taker->arguments[index] = std::move(given);
}

info kernel_info(cl_kernel handle, cl_kernel_info name) {
  const std::shared_ptr<kernel> asked = find<kernel>(handle);
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return info::text(asked->outline().name);
    case CL_KERNEL_NUM_ARGS: return info::of<cl_uint>(asked->outline().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT: return info::of<cl_uint>(asked->references());
    case CL_KERNEL_CONTEXT: return info::of<cl_context>(asked->owner->owner->handle());
    case CL_KERNEL_PROGRAM: return info::of<cl_program>(asked->owner->handle());
    case CL_KERNEL_ATTRIBUTES: return info::text(asked->outline().attributes);
    default: throw refusal{CL_INVALID_VALUE};
  }
}

info group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name) {
  const std::shared_ptr<kernel> asked = find<kernel>(handle);
  if (device != nullptr) check_device(device);
  const std::lock_guard lock(asked->mutex);
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return info::of<std::size_t>(asked->limits().widest_group);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: {
      const auto sizes =
          asked->outline().required_local_size.value_or(std::array<std::int64_t, 3>{});
      return info::list(std::vector<std::size_t>(sizes.begin(), sizes.end()));
    }
    case CL_KERNEL_LOCAL_MEM_SIZE: return info::of<cl_ulong>(asked->local_bytes());
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return info::of<std::size_t>(asked->limits().preferred_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return info::of<cl_ulong>(asked->limits().private_bytes);
    default: throw refusal{CL_INVALID_VALUE};
  }
}

info argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name) {
  const std::shared_ptr<kernel> asked = find<kernel>(handle);
  require(index < asked->outline().arguments.size(), CL_INVALID_ARG_INDEX);
  const to_compiler::argument& argument = asked->outline().arguments[index];
  // In the order of `passing`.
  constexpr std::array spaces{CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_GLOBAL,
                              CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL};
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return info::of<cl_kernel_arg_address_qualifier>(
          spaces.at(static_cast<std::size_t>(argument.passed)));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return info::of<cl_kernel_arg_access_qualifier>(CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME: return info::text(argument.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return info::of<cl_kernel_arg_type_qualifier>(
          (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
          (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
          (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
    case CL_KERNEL_ARG_NAME: return info::text(argument.name);
    default: throw refusal{CL_INVALID_VALUE};
  }
}

} // namespace

cl_ulong kernel::local_bytes() const {
  // Far above any device's, and far from overflow.
  constexpr std::size_t most_counted = std::size_t{1} << 48;
  cl_ulong bytes = limits().local_bytes;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].is_set && outline().arguments[i].passed == passing::local_pointer)
      bytes += std::min(restored<std::size_t>(arguments[i].value), most_counted);
  }
  return bytes;
}

void add_kernel_calls(cl_icd_dispatch& table) {
  table.clCreateKernel = maker<create_kernel>;
  table.clCreateKernelsInProgram = action<create_kernels>;
  table.clRetainKernel = action<retain<kernel>>;
  table.clReleaseKernel = action<release<kernel>>;
  table.clSetKernelArg = action<set_argument>;
  table.clGetKernelInfo = query<kernel_info>;
  table.clGetKernelWorkGroupInfo = query<group_info>;
  table.clGetKernelArgInfo = query<argument_info>;
}

} // namespace dcl::icd
