#include "runtime/platform/node/sharing.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace dcl::node {
namespace {

using ranks_by_gpu = std::map<std::string, std::vector<std::size_t>>;

/// Finds the rank a GPU with room, if need be by moving other ranks to other GPUs that they see.
bool seat(std::size_t rank, const std::vector<std::vector<std::string>>& visible, std::size_t room,
          ranks_by_gpu& seated, std::set<std::string>& tried) {
  for (const std::string& gpu : visible[rank]) {
    if (seated[gpu].size() < room) {
      seated[gpu].push_back(rank);
      return true;
    }
  }
  for (const std::string& gpu : visible[rank]) {
    if (!tried.insert(gpu).second) continue;
    for (std::size_t& other : seated[gpu]) {
      if (seat(other, visible, room, seated, tried)) {
        other = rank;
        return true;
      }
    }
  }
  return false;
}

} // namespace

std::vector<std::vector<std::string>> share_gpus(
    const std::vector<std::vector<std::string>>& visible) {
  ranks_by_gpu seated;
  std::vector<std::size_t> standing;
  for (std::size_t rank = 0; rank < visible.size(); ++rank) {
    if (!visible[rank].empty()) standing.push_back(rank);
    for (const std::string& gpu : visible[rank]) seated[gpu];
  }
  for (std::size_t room = 1; !standing.empty(); ++room) {
    std::erase_if(standing, [&](std::size_t rank) {
      std::set<std::string> tried;
      return seat(rank, visible, room, seated, tried);
    });
  }

  std::vector<std::vector<std::string>> driven(visible.size());
  for (const auto& [gpu, ranks] : seated) {
    for (const std::size_t rank : ranks) driven[rank].push_back(gpu);
  }
  for (const auto& [gpu, ranks] : seated) {
    std::vector<std::string>* least_busy = nullptr;
    for (std::size_t rank = 0; rank < visible.size() && ranks.empty(); ++rank) {
      const bool sees = std::ranges::find(visible[rank], gpu) != visible[rank].end();
      if (sees && (least_busy == nullptr || driven[rank].size() < least_busy->size()))
        least_busy = &driven[rank];
    }
    if (least_busy != nullptr) least_busy->push_back(gpu);
  }
  return driven;
}

std::vector<std::vector<int>> share_cores(const std::vector<std::vector<int>>& allowed) {
  // The ranks with the fewest cores choose first, so that a wider set leaves a narrower one alone.
  std::map<std::pair<std::size_t, std::vector<int>>, std::vector<std::size_t>> alike;
  for (std::size_t rank = 0; rank < allowed.size(); ++rank)
    alike[{allowed[rank].size(), allowed[rank]}].push_back(rank);

  std::vector<std::vector<int>> shares(allowed.size());
  std::set<int> taken;
  for (const auto& [key, ranks] : alike) {
    std::vector<int> free = key.second;
    std::erase_if(free, [&](int core) { return !taken.insert(core).second; });
    if (free.size() < ranks.size()) continue;
    for (std::size_t i = 0; i < free.size(); ++i)
      shares[ranks[i * ranks.size() / free.size()]].push_back(free[i]);
  }
  return shares;
}

} // namespace dcl::node
