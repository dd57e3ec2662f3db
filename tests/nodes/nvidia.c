// A library to preload, which shows the driver's devices as NVIDIA's OpenCL shows a GPU. Built with
// VERSION, it is instead a libcuda.so.1 that has that version, and no other function.
#ifdef VERSION

int cuDriverGetVersion(int* version) {
  *version = VERSION;
  return 0;
}

#else

#define CL_TARGET_OPENCL_VERSION 120
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info wanted, size_t room, void* to,
                       size_t* size) {
  static const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  static const char extensions[] = "cl_nv_device_attribute_query";
  if (wanted != CL_DEVICE_TYPE && wanted != CL_DEVICE_EXTENSIONS) {
    __typeof__(clGetDeviceInfo)* real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    return real(device, wanted, room, to, size);
  }
  const size_t bytes = wanted == CL_DEVICE_TYPE ? sizeof gpu : sizeof extensions;
  if (size != NULL) *size = bytes;
  if (to != NULL) memcpy(to, wanted == CL_DEVICE_TYPE ? (const void*)&gpu : extensions, bytes);
  return CL_SUCCESS;
}

#endif
