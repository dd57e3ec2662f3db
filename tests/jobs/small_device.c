// A library to preload, with which a device allows 256 MiB in one buffer. PoCL's own limit differs
// from version to version.
#define CL_TARGET_OPENCL_VERSION 120
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info wanted, size_t room, void* to,
                       size_t* size) {
  __typeof__(clGetDeviceInfo)* real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  const cl_int code = real(device, wanted, room, to, size);
  if (wanted == CL_DEVICE_MAX_MEM_ALLOC_SIZE && to != NULL) *(cl_ulong*)to = 1 << 28;
  return code;
}
