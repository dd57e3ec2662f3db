// Images, samplers, native kernels, sharing with graphics, and later versions of OpenCL. A loader
// follows any entry of the table, so none may be null.
#include <tuple>

#include "icd/event.hpp"

namespace dcl::icd {
namespace {

template <cl_int Code, typename Result, typename... Arguments>
void refuse_one(Result (*&entry)(Arguments...)) {
  entry = []([[maybe_unused]] Arguments... arguments) -> Result {
    const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<Result, cl_int>) {
      static_cast<void>(last);
      return Code;
    } else {
      if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
        if (last != nullptr) *last = Code;
      }
      return Result();
    }
  };
}

template <cl_int Code, typename... Entries>
void refuse(Entries&... entries) {
  (refuse_one<Code>(entries), ...);
}

void list_image_formats(cl_context owner, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/,
                        cl_uint room, cl_image_format* to, cl_uint* count) {
  find<context>(owner);
  require(to == nullptr || room > 0, CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
}

} // namespace

void add_unsupported_calls(cl_icd_dispatch& table) {
  cl_icd_dispatch& t = table;
  t.clGetSupportedImageFormats = action<list_image_formats>;
  refuse<CL_INVALID_SAMPLER>(t.clRetainSampler, t.clReleaseSampler, t.clGetSamplerInfo);
  refuse<CL_INVALID_MEM_OBJECT>(t.clGetImageInfo, t.clGetPipeInfo);
  refuse<CL_INVALID_OPERATION>(
      t.clCreateImage, t.clCreateImage2D, t.clCreateImage3D, t.clCreateSampler,
      t.clEnqueueReadImage, t.clEnqueueWriteImage, t.clEnqueueCopyImage, t.clEnqueueFillImage,
      t.clEnqueueCopyImageToBuffer, t.clEnqueueCopyBufferToImage, t.clEnqueueMapImage,
      t.clEnqueueNativeKernel, t.clSetCommandQueueProperty, t.clCreateSubDevicesEXT);
  refuse<CL_INVALID_OPERATION>(
      t.clCreateFromGLBuffer, t.clCreateFromGLTexture, t.clCreateFromGLTexture2D,
      t.clCreateFromGLTexture3D, t.clCreateFromGLRenderbuffer, t.clGetGLObjectInfo,
      t.clGetGLTextureInfo, t.clEnqueueAcquireGLObjects, t.clEnqueueReleaseGLObjects,
      t.clGetGLContextInfoKHR, t.clCreateEventFromGLsyncKHR, t.clCreateFromEGLImageKHR,
      t.clEnqueueAcquireEGLObjectsKHR, t.clEnqueueReleaseEGLObjectsKHR,
      t.clCreateEventFromEGLSyncKHR);
  refuse<CL_INVALID_OPERATION>(
      t.clCreatePipe, t.clSVMAlloc, t.clSVMFree, t.clEnqueueSVMFree, t.clEnqueueSVMMemcpy,
      t.clEnqueueSVMMemFill, t.clEnqueueSVMMap, t.clEnqueueSVMUnmap, t.clEnqueueSVMMigrateMem,
      t.clCreateSamplerWithProperties, t.clSetKernelArgSVMPointer, t.clSetKernelExecInfo,
      t.clGetKernelSubGroupInfoKHR, t.clGetKernelSubGroupInfo, t.clCloneKernel,
      t.clCreateProgramWithIL, t.clGetDeviceAndHostTimer, t.clGetHostTimer,
      t.clSetDefaultDeviceCommandQueue, t.clSetProgramReleaseCallback,
      t.clSetProgramSpecializationConstant, t.clCreateBufferWithProperties,
      t.clCreateImageWithProperties, t.clSetContextDestructorCallback);
}

} // namespace dcl::icd
