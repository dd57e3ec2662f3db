// A library to preload, which shows the driver's second device as oneAPI shows its FPGA emulator.
#define CL_TARGET_OPENCL_VERSION 120
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info wanted, size_t room, void* to,
                       size_t* size) {
  static cl_device_id first;
  static const cl_device_type accelerator = CL_DEVICE_TYPE_ACCELERATOR;
  if (first == NULL) first = device;
  if (device == first || (wanted != CL_DEVICE_TYPE && wanted != CL_DEVICE_NAME)) {
    __typeof__(clGetDeviceInfo)* real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    return real(device, wanted, room, to, size);
  }
  const size_t bytes = wanted == CL_DEVICE_TYPE ? sizeof accelerator : sizeof NAME;
  if (size != NULL) *size = bytes;
  if (to != NULL) memcpy(to, wanted == CL_DEVICE_TYPE ? (const void*)&accelerator : NAME, bytes);
  return CL_SUCCESS;
}
