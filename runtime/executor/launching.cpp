#include "runtime/executor/launching.hpp"

#include <cstring>

#include "runtime/planner/wrapped_boxes.hpp"

namespace dcl {
namespace {

device_kernel& variant_for(worker& on, const launch_request& request, bool in_tiles) {
  device_kernel& plain = on.kernels[index_of(request.kernel)];
  pointer_set folded = 0;
  pointer_set next = 1;
  bool any_is_wide = false;
  for (std::size_t p = 0; p < request.buffers.size(); ++p) {
    if (plain.parameters()[p].passed != passing::global_pointer) continue;
    if (const std::optional<fold>& by = on[request.buffers[p]].folded()) {
      folded |= next;
      any_is_wide = any_is_wide || by->is_wide();
    }
    next <<= 1;
  }
  if (folded != 0) return plain.variant_for_folds(folded, any_is_wide);
  return in_tiles ? plain.variant_for_parts() : plain.variant_for(request.sizes);
}

} // namespace

device_kernel& kernel_for(worker& on, const step& planned, const std::vector<std::byte>& arguments,
                          bool in_tiles) {
  const launch_request& request = planned.launch.value();
  device_kernel& launched = variant_for(on, request, in_tiles);
  const std::byte* value = arguments.data();
  for (std::size_t p = 0; p < request.buffers.size(); ++p) {
    const kernel_parameter& parameter = launched.parameters()[p];
    if (parameter.passed == passing::value) {
      launched.set_value(p, value);
      value += parameter.of.bytes;
    } else if (parameter.passed == passing::local_pointer) {
      std::size_t bytes = 0;
      std::memcpy(&bytes, value, sizeof bytes);
      launched.set_local_bytes(p, bytes);
      value += sizeof bytes;
    } else {
      launched.set_buffer(p, on[request.buffers[p]]);
    }
  }
  return launched;
}

void run_groups(device_kernel& launched, const step& planned, const group_box& groups) {
  if (groups.empty()) return;
  const geometry& sizes = planned.launch.value().sizes;
  for_each_box(sizes, groups, [&](const group_box& box) { launched.run(sizes, box); });
}

} // namespace dcl
