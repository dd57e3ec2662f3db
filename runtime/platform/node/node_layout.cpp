#include "runtime/platform/node/node_layout.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>

namespace dcl::node {
namespace {

using owned_topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;
using gpus_by_address = std::map<std::string, hwloc_obj_t>;

/// Null if the node cannot be read, which costs a job only some speed.
owned_topology load_with_devices(bool needs_links) {
  hwloc_topology_t topology = nullptr;
  const bool is_made = hwloc_topology_init(&topology) == 0;
  owned_topology owned(is_made ? topology : nullptr, hwloc_topology_destroy);
  if (!is_made) return owned;
  // These components start drivers, which is slow, and only the last three know of links.
  std::vector<const char*> unwanted{"opencl", "cuda", "gl"};
  if (!needs_links) unwanted.insert(unwanted.end(), {"nvml", "rsmi", "levelzero"});
  for (const char* name : unwanted)
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, name);
  // Other ranks may be in other cgroups.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(topology) != 0) owned.reset();
  return owned;
}

hwloc_obj_t enclosing(hwloc_obj_type_t type, hwloc_obj_t object) {
  while (object != nullptr && object->type != type) object = object->parent;
  return object;
}

/// A nominal bandwidth in MB/s, which ranks paths through the I/O tree. All are below a link's.
std::int64_t tree_bandwidth(hwloc_obj_t from, hwloc_obj_t to) {
  const auto holds_other = [&](hwloc_obj_t candidate) {
    hwloc_obj_t above = to;
    while (above != nullptr && above != candidate) above = above->parent;
    return above != nullptr;
  };
  hwloc_obj_t common = from;
  while (!holds_other(common)) common = common->parent;
  const bool is_in_tree = hwloc_obj_type_is_io(common->type) != 0;
  if (is_in_tree && hwloc_obj_type_is_io(common->parent->type) != 0) return 12'000;
  if (is_in_tree || hwloc_bitmap_weight(common->nodeset) == 1) return 10'000;
  return enclosing(HWLOC_OBJ_PACKAGE, common) != nullptr ? 8'000 : 5'000;
}

/// The cards that MPI would use: those on a slow slot are for management.
std::vector<hwloc_obj_t> fast_network_cards(hwloc_topology_t topology) {
  constexpr unsigned network_class = 2;
  std::vector<hwloc_obj_t> cards;
  float fastest = 0;
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_pcidev(topology, device)) != nullptr;) {
    if (device->attr->pcidev.class_id >> 8U != network_class) continue;
    cards.push_back(device);
    fastest = std::max(fastest, device->attr->pcidev.linkspeed);
  }
  std::erase_if(cards,
                [&](hwloc_obj_t card) { return card->attr->pcidev.linkspeed < fastest / 2; });
  return cards;
}

std::vector<int> threads_under(hwloc_topology_t topology, hwloc_obj_t object) {
  std::vector<int> numbers;
  const hwloc_const_cpuset_t set = hwloc_get_non_io_ancestor_obj(topology, object)->cpuset;
  for (int at = hwloc_bitmap_first(set); at >= 0; at = hwloc_bitmap_next(set, at))
    numbers.push_back(at);
  return numbers;
}

/// Cards that are equally near go to the GPUs in turn, so the chosen one is moved to the back.
hwloc_obj_t take_nearest_card(hwloc_obj_t gpu, std::vector<hwloc_obj_t>& cards) {
  const auto nearest = std::ranges::max_element(
      cards, {}, [&](hwloc_obj_t card) { return tree_bandwidth(gpu, card); });
  std::rotate(nearest, nearest + 1, cards.end());
  return cards.back();
}

gpu_site site_of(hwloc_topology_t topology, hwloc_obj_t gpu, std::vector<hwloc_obj_t>& cards) {
  hwloc_obj_t socket = enclosing(HWLOC_OBJ_PACKAGE, gpu);
  gpu_site site{
      threads_under(topology, gpu), threads_under(topology, socket != nullptr ? socket : gpu), {}};
  if (cards.empty()) return site;
  const std::vector<int> beside_card = threads_under(topology, take_nearest_card(gpu, cards));
  if (!beside_card.empty() && std::ranges::includes(site.near_cores, beside_card))
    site.near_cores = beside_card;
  return site;
}

/// Links to a switch are left out, since a switch joins all its GPUs alike.
void add_links(hwloc_topology_t topology, const char* name, const gpus_by_address& gpus,
               node_layout& layout) {
  unsigned count = 1;
  hwloc_distances_s* links = nullptr;
  if (hwloc_distances_get_by_name(topology, name, &count, &links, 0) != 0 || count == 0) return;
  std::map<std::pair<hwloc_obj_t, hwloc_obj_t>, std::int64_t> between;
  for (std::size_t from = 0; from < links->nbobjs; ++from) {
    for (std::size_t to = 0; to < links->nbobjs; ++to) {
      between[{enclosing(HWLOC_OBJ_PCI_DEVICE, links->objs[from]),
               enclosing(HWLOC_OBJ_PCI_DEVICE, links->objs[to])}] +=
          static_cast<std::int64_t>(links->values[from * links->nbobjs + to]);
    }
  }
  hwloc_distances_release(topology, links);
  for (auto& [address, site] : layout) {
    for (auto& [other, bandwidth] : site.bandwidths)
      bandwidth += between[{gpus.at(address), gpus.at(other)}];
  }
}

} // namespace

node_layout read_layout(const std::vector<std::string>& addresses) {
  const owned_topology topology = load_with_devices(addresses.size() > 2);
  if (!topology) return {};
  gpus_by_address gpus;
  for (const std::string& address : addresses) {
    if (hwloc_obj_t gpu = hwloc_get_pcidev_by_busidstring(topology.get(), address.c_str()))
      gpus[address] = gpu;
  }
  std::vector<hwloc_obj_t> cards = fast_network_cards(topology.get());
  node_layout layout;
  for (const auto& [address, gpu] : gpus) {
    gpu_site& site = layout[address] = site_of(topology.get(), gpu, cards);
    for (const auto& [other_address, other] : gpus) {
      if (other != gpu) site.bandwidths[other_address] = tree_bandwidth(gpu, other);
    }
  }
  for (const char* name : {"NVLinkBandwidth", "XGMIBandwidth", "XeLinkBandwidth"})
    add_links(topology.get(), name, gpus, layout);
  return layout;
}

} // namespace dcl::node
