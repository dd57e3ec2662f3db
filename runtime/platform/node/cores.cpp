#include "runtime/platform/node/cores.hpp"

#include <hwloc.h>

#include <memory>

#include "core/errors.hpp"

namespace dcl::node {
namespace {

auto new_bitmap() {
  return std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>(hwloc_bitmap_alloc(),
                                                                   hwloc_bitmap_free);
}

} // namespace

cores::cores() {
  hwloc_topology_init(&topology_);
  // hwloc's own OpenCL component would start the drivers before their settings are made.
  hwloc_topology_set_io_types_filter(topology_, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (hwloc_topology_load(topology_) != 0)
    throw run_error("hwloc cannot read this node's processors");
}

cores::~cores() { hwloc_topology_destroy(topology_); }

std::vector<int> cores::allowed() const {
  const auto bound = new_bitmap();
  hwloc_bitmap_fill(bound.get());
  hwloc_get_cpubind(topology_, bound.get(), HWLOC_CPUBIND_THREAD);
  std::vector<int> numbers;
  for (hwloc_obj_t unit = nullptr;
       (unit = hwloc_get_next_obj_by_type(topology_, HWLOC_OBJ_PU, unit)) != nullptr;) {
    if (hwloc_bitmap_isset(bound.get(), unit->os_index) != 0)
      numbers.push_back(static_cast<int>(unit->os_index));
  }
  return numbers;
}

std::int64_t cores::private_cache_bytes(const std::vector<int>& own) const {
  std::int64_t bytes = 0;
  for (const int number : own) {
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology_, number);
    const hwloc_obj* cache = hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_L2CACHE, unit);
    if (cache != nullptr)
      bytes +=
          static_cast<std::int64_t>(cache->attr->cache.size) / hwloc_bitmap_weight(cache->cpuset);
  }
  return bytes;
}

int cores::numa_domains() const {
  return hwloc_bitmap_weight(hwloc_topology_get_complete_nodeset(topology_));
}

void cores::bind(const std::vector<int>& own) const {
  const auto set = new_bitmap();
  for (const int number : own) hwloc_bitmap_set(set.get(), number);
  // Where binding is not allowed, the job is only a little slower.
  hwloc_set_cpubind(topology_, set.get(), HWLOC_CPUBIND_PROCESS);
}

} // namespace dcl::node
