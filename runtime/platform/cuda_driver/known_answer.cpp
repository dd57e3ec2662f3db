#include "runtime/platform/cuda_driver/known_answer.hpp"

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

} // namespace

void require_known_answer(backend::device& on) {
  constexpr std::array<std::int32_t, 4> given{20, 30};
  constexpr std::array<std::int32_t, 4> known{632, 554, 776, 123};
  const backend::kernel_ptr kernel = on.load(
      backend::source_kernel{{"a test of the driver", known_answer_source, "", {}}, "dcl_answer"});
  const backend::memory_ptr out = on.allocate(sizeof given, given.data());
  const backend::memory_ptr constants = on.allocate(sizeof given, given.data());
  backend::set_arguments(*kernel, *out, *constants);
  kernel->set_local_bytes(2, 2 * sizeof(std::int32_t));
  const std::unique_ptr<backend::stream> queue = on.make_stream({});
  queue->launch(*kernel, {3, {6, 5, 7}, {{2, 1, 1}}}, nullptr);
  std::array<std::int32_t, 4> found{};
  queue->download(std::as_writable_bytes(std::span(found)), *out, 0, nullptr);
  queue->synchronize();
  if (found != known) throw run_error("OpenCL C gives wrong results under CUDA with this driver");
}

} // namespace dcl::cuda_driver
