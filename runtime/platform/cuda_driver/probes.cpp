#include "runtime/platform/cuda_driver/probes.hpp"

namespace dcl::cuda_driver {
namespace {

constexpr const char* known_answer_source = R"(
constant int table[2] = {100, 200};
kernel void dcl_answer(global int* out, constant int* given, local int* passed) {
  local int own[2];
  const int lane = get_local_id(0);
  own[lane] = table[lane];
  passed[lane] = given[lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) != 5 || get_global_id(1) != 4 || get_global_id(2) != 6) return;
  for (int d = 0; d < 3; ++d) {
    out[d] = get_group_id(d) + 10 * get_num_groups(d) + 100 * get_global_size(d) +
             1000 * get_global_offset(d);
  }
  out[3] = get_work_dim() + own[1 - lane] + passed[1 - lane];
})";

constexpr const char* shared_address_ptx = R"(
.version 6.0
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 first[];
.visible .entry dcl_first_shared(
.param .u64 out
)
{
  .reg .b32 %r;
  .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  mov.u32 %r, first;
  st.global.u32 [%rd], %r;
  ret;
})";

using probe_words = std::array<std::int32_t, 4>;

/// The kernel's first argument is for its results.
probe_words results_of(backend::device& on, backend::kernel& probe, const backend::grid& over) {
  probe_words found{};
  const backend::memory_ptr out = on.allocate(sizeof found, found.data());
  probe.set_memory(0, out.get());
  const std::unique_ptr<backend::stream> queue = on.make_stream({});
  queue->launch(probe, over, nullptr);
  queue->download(std::as_writable_bytes(std::span(found)), *out, 0, nullptr);
  queue->synchronize();
  return found;
}

} // namespace

std::size_t find_first_shared_address(backend::device& on) {
  const backend::ptx_kernel image{"a test of the GPU", shared_address_ptx, "dcl_first_shared"};
  return results_of(on, *on.load(image), {}).front();
}

void require_known_answer(backend::device& on) {
  constexpr probe_words given{20, 30};
  constexpr probe_words known{632, 554, 776, 123};
  const backend::kernel_ptr probe = on.load(
      backend::source_kernel{{"a test of the driver", known_answer_source, "", {}}, "dcl_answer"});
  const backend::memory_ptr constants = on.allocate(sizeof given, given.data());
  probe->set_memory(1, constants.get());
  probe->set_local_bytes(2, 2 * sizeof(std::int32_t));
  if (results_of(on, *probe, {3, {6, 5, 7}, {{2, 1, 1}}}) != known)
    throw run_error("OpenCL C gives wrong results under CUDA with this driver");
}

} // namespace dcl::cuda_driver
