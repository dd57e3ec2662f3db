// How the ranks of one node share out its GPUs and cores. Each rank works out the whole answer.
#pragma once

#include <string>
#include <vector>

namespace dcl::node {

/// For each rank, the GPUs that it drives, given the identities that each can see. Ranks take
/// different GPUs as far as that is possible, then share them evenly, and no GPU is left idle.
std::vector<std::vector<std::string>> share_gpus(
    const std::vector<std::vector<std::string>>& visible);

/// For each rank, its own cores, given those that each may use. Ranks that were given the same
/// cores divide them into neighbouring runs. Where cores run out, a rank gets none.
std::vector<std::vector<int>> share_cores(const std::vector<std::vector<int>>& allowed);

} // namespace dcl::node
