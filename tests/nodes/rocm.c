// A library to preload, which shows PoCL's devices as ROCm shows the GPUs of an MI300A node: with no
// UUID, and all at 02:00.0. A kernel takes no larger group than Clang builds any of its program for.
//
// Linked with the name of the HSA runtime, it is that too. It then has a CPU, and a GPU in the PCI
// domain of each digit in ROCR_VISIBLE_DEVICES.
#define CL_TARGET_OPENCL_VERSION 120
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum { bus = 2, topology_amd = 0x4037, most_programs = 256 };

int hsa_iterate_agents(int (*visit)(uint64_t, void*), void* data) {
  visit(0, data);
  for (const char* at = getenv("ROCR_VISIBLE_DEVICES"); *at != '\0'; ++at) {
    if (*at != ',') visit(*at, data);
  }
  return 0;
}

int hsa_agent_get_info(uint64_t agent, int attribute, uint32_t* value) {
  *value = attribute == 17 ? agent != 0 : attribute == 0xA006 ? bus << 8 : agent - '0';
  return attribute != 17 && attribute != 0xA006 && attribute != 0xA00F;
}

static cl_int give(const void* value, size_t bytes, void* to, size_t* size) {
  if (size != NULL) *size = bytes;
  if (to != NULL) memcpy(to, value, bytes);
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info wanted, size_t room, void* to,
                       size_t* size) {
  static const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  static const char extensions[] =
      "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
      "cl_amd_device_attribute_query";
  static const unsigned char topology[24] = {[0] = 1, [21] = bus};
  if (wanted == CL_DEVICE_TYPE) return give(&gpu, sizeof gpu, to, size);
  if (wanted == CL_DEVICE_EXTENSIONS) return give(extensions, sizeof extensions, to, size);
  if (wanted == topology_amd) return give(topology, sizeof topology, to, size);
  return REAL(clGetDeviceInfo)(device, wanted, room, to, size);
}

static struct {
  cl_program program;
  size_t largest_group;
} built[most_programs];
static int programs;

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  static char text[1 << 22];
  char* command = NULL;
  clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL);
  if (asprintf(&command,
               "$CLANG -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -x cl %s -O0 -S -o - - |"
               " sed -n 's/.*max_flat_workgroup_size: //p' | sort -rn >limit-%d",
               options, getpid()) < 0)
    abort();
  FILE* compiler = popen(command, "w");
  fputs(text, compiler);
  pclose(compiler);
  FILE* limit = fopen(strrchr(command, '>') + 1, "r");
  if (fscanf(limit, "%zu", &built[programs].largest_group) != 1) abort();
  fclose(limit);
  built[programs++].program = program;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* after, cl_event* event) {
  cl_program program = NULL;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
  int newest = programs - 1;
  while (built[newest].program != program) --newest;
  size_t items = 1;
  for (cl_uint d = 0; local != NULL && d < dimensions; ++d) items *= local[d];
  if (items > built[newest].largest_group) return CL_INVALID_WORK_GROUP_SIZE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits,
                                      after, event);
}
