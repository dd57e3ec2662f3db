// A library to preload, in which the fifth kernel faults as on NVIDIA's driver: it is queued like
// any other, and every later wait fails.
#define CL_TARGET_OPENCL_VERSION 120
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>

#define NEXT(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum { faulty_kernel = 5, illegal_address = -9999 };
static int kernels;

cl_int clEnqueueNDRangeKernel(cl_command_queue on, cl_kernel kernel, cl_uint axes,
                              const size_t* first, const size_t* items, const size_t* group,
                              cl_uint count, const cl_event* earlier, cl_event* event) {
  ++kernels;
  return NEXT(clEnqueueNDRangeKernel)(on, kernel, axes, first, items, group, count, earlier, event);
}

cl_int clFinish(cl_command_queue queue) {
  const cl_int code = NEXT(clFinish)(queue);
  return kernels >= faulty_kernel ? illegal_address : code;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  const cl_int code = NEXT(clWaitForEvents)(count, events);
  return kernels >= faulty_kernel ? illegal_address : code;
}
