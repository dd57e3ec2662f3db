// Where a node's GPUs lie among its cores, its network cards and one another, as hwloc tells it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace dcl::node {

struct gpu_site {
  /// The hardware threads of the NUMA domain that the GPU is attached to. If its nearest network
  /// card is beside only some of them, these are those.
  std::vector<int> near_cores;
  /// Those of its whole socket.
  std::vector<int> socket_cores;
  /// In MB/s, to each other GPU by its PCI address. It is that of any direct link, plus a nominal
  /// figure for the path through the I/O tree.
  std::map<std::string, std::int64_t> bandwidths;
};

/// By PCI address, as Linux writes it.
using node_layout = std::map<std::string, gpu_site>;

/// The sites of the GPUs at these addresses. One that hwloc does not find is left out.
node_layout read_layout(const std::vector<std::string>& addresses);

} // namespace dcl::node
