// Launches. All that a device would refuse is refused here, as a rank's error ends the job.
#include <algorithm>
#include <cstdio>

#include "core/geometry.hpp"
#include "icd/cluster.hpp"
#include "icd/kernel.hpp"

namespace dcl::icd {
namespace {

using std::size_t;
using to_ranks::launch_sizes;

constexpr size_t most_items = size_t{1} << 60;

std::array<size_t, 3> most_along() {
  return cluster::get().fact<std::array<size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
}

/// Every part of a launch must have the same groups, so their choice is not left to the drivers.
void choose_groups(launch_sizes& sizes, const kernel& launched) {
  constexpr std::int64_t usual_group = 256;
  std::int64_t room = std::min(usual_group, launched.limits().widest_group);
  for (int d = 0; d < sizes.dimensions; ++d) {
    std::int64_t& size = sizes.local.at(d) = std::min<std::int64_t>(room, most_along().at(d));
    while (sizes.global.at(d) % size != 0) --size;
    room /= size;
  }
  sizes.has_local = true;
}

void take_groups(launch_sizes& sizes, const size_t* local, const kernel& launched) {
  auto room = static_cast<size_t>(launched.limits().widest_group);
  for (int d = 0; d < sizes.dimensions; ++d) {
    require(local[d] <= most_along().at(d), CL_INVALID_WORK_ITEM_SIZE);
    require(local[d] > 0 && local[d] <= room && sizes.global.at(d) % local[d] == 0,
            CL_INVALID_WORK_GROUP_SIZE);
    sizes.local.at(d) = static_cast<std::int64_t>(local[d]);
    room /= local[d];
  }
  sizes.has_local = true;
}

launch_sizes sizes_of(const kernel& launched, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  require(global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  launch_sizes sizes{static_cast<int>(dimensions)};
  size_t room = most_items;
  for (cl_uint d = 0; d < dimensions; ++d) {
    require(global[d] > 0 && global[d] <= room, CL_INVALID_GLOBAL_WORK_SIZE);
    require(offset == nullptr || offset[d] <= most_items, CL_INVALID_GLOBAL_OFFSET);
    room /= global[d];
    sizes.global.at(d) = static_cast<std::int64_t>(global[d]);
    if (offset != nullptr) sizes.offset.at(d) = static_cast<std::int64_t>(offset[d]);
  }
  if (local != nullptr) take_groups(sizes, local, launched);
  const auto& required = launched.outline().required_local_size;
  require(!required || (sizes.has_local && sizes.local == *required), CL_INVALID_WORK_GROUP_SIZE);
  if (!sizes.has_local && launched.outline().sees_group) choose_groups(sizes, launched);
  return sizes;
}

bool overlap_in_part(const to_ranks::memory_range& a, const to_ranks::memory_range& b) {
  return a.id == b.id && a != b && a.end > b.first && b.end > a.first;
}

bool has_overlap(const std::vector<to_ranks::memory_range>& buffers) {
  for (auto one = buffers.begin(); one != buffers.end(); ++one) {
    if (std::any_of(buffers.begin(), one, std::bind_front(overlap_in_part, *one))) return true;
  }
  return false;
}

/// The standard leaves this undefined, and the ranks hold the two apart. So one does not show what
/// is written through the other, and of writes through both, only one's would be kept.
void check_overlaps(kernel& launched, const to_ranks::launch& request,
                    const std::vector<size_t>& written) {
  for (const size_t first : written) {
    for (size_t second = 0; second < request.buffers.size(); ++second) {
      if (!overlap_in_part(request.buffers[first], request.buffers[second])) continue;
      const bool is_refused = std::ranges::count(written, second) > 0;
      if (!is_refused && launched.has_warned.exchange(true)) continue;
      const to_compiler::kernel_outline& outline = launched.outline();
      std::fprintf(stderr, "dcl: %s: '%s' may write '%s', which overlaps '%s' in one buffer\n%s\n",
                   is_refused ? "error" : "warning", outline.name.c_str(),
                   outline.arguments[first].name.c_str(), outline.arguments[second].name.c_str(),
                   is_refused ? "It may write that too, so the launch is refused."
                              : "That shows the values from before the launch.");
      require(!is_refused, CL_INVALID_KERNEL_ARGS);
    }
  }
}

/// Returns the buffers.
std::vector<std::shared_ptr<memory>> take_arguments(kernel& launched, to_ranks::launch& request) {
  std::vector<std::shared_ptr<memory>> buffers;
  const std::lock_guard lock(launched.mutex);
  request.buffers.reserve(launched.arguments.size());
  for (const kernel::argument& given : launched.arguments) {
    require(given.is_set, CL_INVALID_KERNEL_ARGS);
    request.values += given.value;
    request.buffers.push_back(given.range);
    if (given.range.id != to_ranks::memory_id::none)
      require(buffers.emplace_back(given.buffer.lock()) != nullptr, CL_INVALID_KERNEL_ARGS);
  }
  require(launched.local_bytes() <= cluster::get().fact<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
          CL_OUT_OF_RESOURCES);
  return buffers;
}

to_compiler::launch_kind kind_of(const to_ranks::launch& request, const kernel& launched) {
  to_compiler::launch_kind kind{request.sizes.offset != launch_sizes{}.offset};
  for (size_t p = 0; p < request.buffers.size(); ++p) {
    const auto each = static_cast<std::int64_t>(launched.outline().arguments[p].bytes);
    if (request.buffers[p].end - request.buffers[p].first > most_int_elements * each)
      kind.is_past_int = true;
  }
  return kind;
}

template <cl_command_type Type>
void launch(cl_command_queue to, cl_kernel handle, cl_uint dimensions, const size_t* offset,
            const size_t* global, const size_t* local, cl_uint count, const cl_event* waited_for,
            cl_event* returned) {
  const enqueueing command(to, count, waited_for, returned);
  const std::shared_ptr<kernel> launched = find<kernel>(handle);
  require(launched->owner->owner == command.owner(), CL_INVALID_CONTEXT);
  to_ranks::launch request;
  std::vector<std::shared_ptr<memory>> buffers = take_arguments(*launched, request);
  request.sizes = sizes_of(*launched, dimensions, offset, global, local);
  // Only an analysis says which of two such buffers is written.
  const bool overlaps = has_overlap(request.buffers);
  const auto prepared =
      launched->built->prepared(launched->index, kind_of(request, *launched), overlaps);
  request.kernel = prepared->id;
  if (overlaps) check_overlaps(*launched, request, prepared->written);
  command.add(Type, [kept = std::move(buffers), told = to_ranks::request(std::move(request))](
                        rank_link& link) { link.tell(told); });
}

void launch_task(cl_command_queue to, cl_kernel handle, cl_uint count, const cl_event* waited_for,
                 cl_event* returned) {
  const size_t one = 1;
  launch<CL_COMMAND_TASK>(to, handle, 1, nullptr, &one, &one, count, waited_for, returned);
}

} // namespace

void add_launch_calls(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = action<launch<CL_COMMAND_NDRANGE_KERNEL>>;
  table.clEnqueueTask = action<launch_task>;
}

} // namespace dcl::icd
