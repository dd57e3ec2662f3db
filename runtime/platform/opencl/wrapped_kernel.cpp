#include "runtime/platform/opencl/wrapped_kernel.hpp"

#include <fmt/ranges.h>

namespace dcl::opencl {
namespace {

std::string type_of(const cl::Kernel& called, cl_uint argument) {
  switch (called.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(argument)) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return "global void*";
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return "constant void*";
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return "local void*";
    default: return called.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(argument);
  }
}

} // namespace

std::string wrapper_text(const cl::Kernel& called, const backend::wrapping& wanted) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (cl_uint at = 0; at < called.getInfo<CL_KERNEL_NUM_ARGS>(); ++at) {
    const std::string type = type_of(called, at);
    parameters.push_back(fmt::format("{} dcl_argument{}", type, at));
    const auto constant = wanted.constants.find(at);
    arguments.push_back(
        constant == wanted.constants.end()
            ? fmt::format("dcl_argument{}", at)
            : fmt::format("({}){:#x}UL", type, static_cast<std::uint64_t>(constant->second)));
  }
  std::string counting;
  if (!wanted.unit.empty()) {
    parameters.emplace_back("global uint* dcl_counts");
    counting = fmt::format(
        "  if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) {{\n"
        "    uint dcl_unit;\n    {}\n    atomic_inc(dcl_counts + min(dcl_unit, {}u));\n  }}\n",
        wanted.unit, backend::most_units_counted - 1);
  }
  return fmt::format("\nkernel void {}({}) {{\n{}  {}({});\n}}\n", wrapper_name,
                     fmt::join(parameters, ", "), counting,
                     called.getInfo<CL_KERNEL_FUNCTION_NAME>(), fmt::join(arguments, ", "));
}

} // namespace dcl::opencl
