#include "runtime/platform/opencl/bindings.hpp"

#include "core/errors.hpp"
#include "runtime/platform/backend/launch_log.hpp"

namespace dcl::opencl {
namespace {

/// Whether a kernel that has crashed on a GPU shows as this code, in whichever call comes next.
bool may_be_crash(cl_int code) {
  constexpr cl_int nvidias_illegal_address = -9999;
  return code == CL_OUT_OF_RESOURCES || code == CL_INVALID_COMMAND_QUEUE ||
         code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || code == nvidias_illegal_address;
}

const char* name_of_error(cl_int code) {
  if (may_be_crash(code)) {
    return "the device is out of resources, or a kernel failed an assertion or touched memory "
           "that its meta-function does not name";
  }
  switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    default: return "the driver refused";
  }
}

} // namespace

std::string describe_error(cl_int code, const char* doing) {
  trace::last_words where;
  trace::own_whereabouts->name_rank(where);
  if (may_be_crash(code)) backend::launch_log::name_running_launches(where);
  return fmt::format("OpenCL failed while {}: {} (error {})\nThat was {}.", doing,
                     name_of_error(code), code, fmt::to_string(where));
}

void throw_error(cl_int code, const char* doing) { throw run_error(describe_error(code, doing)); }

} // namespace dcl::opencl
