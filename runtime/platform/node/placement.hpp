// Which GPUs and cores the ranks of a node take, and the order of their parts.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/platform/node/node_layout.hpp"

namespace dcl::node {

/// What the launcher has given a rank.
struct rank_grant {
  /// The PCI address of each GPU that it sees, by the GPU's identity.
  std::map<std::string, std::string> gpus;
  std::vector<int> cores;

  auto members() { return std::tie(gpus, cores); }
};

struct rank_placement {
  /// Identities, in the order of their parts.
  std::vector<std::string> gpus;
  /// Those of its own that it should be bound to. Empty if it should stay as it is.
  std::vector<int> cores;
  /// Of its parts among those of the node's ranks. The first rank's come first.
  int position = 0;

  auto members() { return std::tie(gpus, cores, position); }
};

/// The addresses of all GPUs that any of the ranks sees.
std::vector<std::string> gpu_addresses(const std::vector<rank_grant>& ranks);

/// Places a node's ranks so that neighbouring parts lie on GPUs with fast links, and each rank runs
/// beside its GPUs. If the ranks were given different cores, they keep them, and take the GPUs that
/// are near those. GPUs that the layout lacks go in the order of their addresses.
std::vector<rank_placement> place_ranks(const std::vector<rank_grant>& ranks,
                                        const node_layout& layout);

} // namespace dcl::node
