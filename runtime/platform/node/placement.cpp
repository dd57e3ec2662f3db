#include "runtime/platform/node/placement.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/platform/node/cheapest_path.hpp"
#include "runtime/platform/node/sharing.hpp"

namespace dcl::node {
namespace {

using gpu_list = std::vector<std::string>;
using reach_of_site = std::vector<int> gpu_site::*;

/// From the nearest cores outwards.
constexpr std::array<reach_of_site, 2> reaches{&gpu_site::near_cores, &gpu_site::socket_cores};

/// The layout of the GPUs that the ranks see, by their identities.
class seen_gpus {
public:
  seen_gpus(const std::vector<rank_grant>& ranks, const node_layout& layout) : layout_(layout) {
    for (const rank_grant& rank : ranks) addresses_.insert(rank.gpus.begin(), rank.gpus.end());
  }

  /// The time to send a fixed amount.
  [[nodiscard]] std::int64_t cost(const std::string& from, const std::string& to) const {
    constexpr std::int64_t amount = 1'000'000'000'000;
    if (from == to) return 0;
    const auto& bandwidths = site(from).bandwidths;
    const auto found = bandwidths.find(addresses_.at(to));
    return found == bandwidths.end() ? amount : amount / found->second;
  }

  /// All of them, with fast links between neighbours.
  [[nodiscard]] gpu_list chain() const {
    gpu_list sorted;
    for (const auto& [identity, address] : addresses_) sorted.push_back(identity);
    std::ranges::stable_sort(sorted, {}, [&](const auto& gpu) { return addresses_.at(gpu); });
    // The path's first stop is no GPU, and lets the chain begin at any.
    const auto between = [&](std::size_t a, std::size_t b) {
      return a == 0 || b == 0 ? 0 : cost(sorted[a - 1], sorted[b - 1]);
    };
    gpu_list chained;
    for (const std::size_t stop : cheapest_path(sorted.size() + 1, between)) {
      if (stop != 0) chained.push_back(sorted[stop - 1]);
    }
    return chained;
  }

  /// Those of `cores` that are within that reach of any of the GPUs.
  [[nodiscard]] std::vector<int> beside(const gpu_list& gpus, reach_of_site reach,
                                        std::vector<int> cores) const {
    std::erase_if(cores, [&](int core) {
      return std::ranges::none_of(gpus, [&](const std::string& gpu) {
        return std::ranges::binary_search(site(gpu).*reach, core);
      });
    });
    return cores;
  }

private:
  [[nodiscard]] const gpu_site& site(const std::string& gpu) const {
    const auto found = layout_.find(addresses_.at(gpu));
    return found == layout_.end() ? unknown_ : found->second;
  }

  const node_layout& layout_;
  std::map<std::string, std::string> addresses_;
  gpu_site unknown_;
};

/// A stretch of the chain for each rank. Where ranks outnumber GPUs, neighbours have the same one.
std::vector<gpu_list> cut_chain(const gpu_list& chain, std::size_t ranks) {
  std::vector<gpu_list> stretches(ranks);
  const std::size_t seats = std::max(chain.size(), ranks);
  for (std::size_t seat = 0; seat < seats && !chain.empty(); ++seat)
    stretches[seat * ranks / seats].push_back(chain[seat * chain.size() / seats]);
  return stretches;
}

/// Gives out the stretches, first to ranks with cores beside them, and then to any.
std::vector<gpu_list> deal_stretches(std::vector<gpu_list> left,
                                     const std::vector<rank_grant>& ranks, const seen_gpus& gpus) {
  // The ranks with the fewest cores choose first, since they have the least choice.
  std::multimap<std::size_t, std::size_t> by_cores;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    by_cores.emplace(ranks[rank].cores.size(), rank);
  std::vector<gpu_list> driven(ranks.size());
  const auto deal = [&](const auto& suits) {
    for (const auto& entry : by_cores) {
      const std::size_t rank = entry.second;
      if (!driven[rank].empty()) continue;
      const auto found =
          std::ranges::find_if(left, [&](const gpu_list& each) { return suits(each, rank); });
      if (found == left.end()) continue;
      driven[rank] = *found;
      left.erase(found);
    }
  };
  for (const reach_of_site reach : reaches) {
    deal([&](const gpu_list& stretch, std::size_t rank) {
      return !gpus.beside(stretch, reach, ranks[rank].cores).empty();
    });
  }
  deal([](const gpu_list&, std::size_t) { return true; });
  return driven;
}

template <typename Member>
bool is_alike(const std::vector<rank_grant>& ranks, Member member) {
  return std::ranges::all_of(
      ranks, [&](const rank_grant& rank) { return rank.*member == ranks.front().*member; });
}

std::vector<gpu_list> deal_gpus(const std::vector<rank_grant>& ranks, const seen_gpus& gpus) {
  const gpu_list chain = gpus.chain();
  if (is_alike(ranks, &rank_grant::gpus))
    return deal_stretches(cut_chain(chain, ranks.size()), ranks, gpus);
  std::vector<gpu_list> visible(ranks.size(), chain);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    std::erase_if(visible[rank], [&](const auto& gpu) { return !ranks[rank].gpus.contains(gpu); });
  std::vector<gpu_list> driven = share_gpus(visible);
  for (gpu_list& own : driven)
    std::ranges::sort(own, {}, [&](const auto& gpu) { return std::ranges::find(chain, gpu); });
  return driven;
}

/// Chains the ranks by the GPUs that they have got, which a launcher may have chosen. Ranks with
/// the same GPUs stay together.
void number_ranks(std::vector<rank_placement>& ranks, const seen_gpus& gpus) {
  std::vector<gpu_list> distinct;
  for (const rank_placement& rank : ranks) {
    if (std::ranges::find(distinct, rank.gpus) == distinct.end()) distinct.push_back(rank.gpus);
  }
  const auto between = [&](std::size_t a, std::size_t b) -> std::int64_t {
    if (distinct[a].empty() || distinct[b].empty()) return 0;
    return gpus.cost(distinct[a].back(), distinct[b].front());
  };
  int position = 0;
  for (const std::size_t at : cheapest_path(distinct.size(), between)) {
    for (rank_placement& rank : ranks) {
      if (rank.gpus == distinct[at]) rank.position = position++;
    }
  }
}

/// The nearest of the ranks' common cores that have room for every rank that wants them.
std::vector<int> cores_for(const rank_placement& rank, const std::vector<rank_placement>& all,
                           const std::vector<int>& allowed, const seen_gpus& gpus) {
  for (const reach_of_site reach : reaches) {
    std::vector<int> near = gpus.beside(rank.gpus, reach, allowed);
    if (near.empty()) continue;
    if (near.size() == allowed.size()) break;
    const auto rivals = std::ranges::count_if(all, [&](const rank_placement& other) {
      return !gpus.beside(other.gpus, reach, near).empty();
    });
    if (std::ssize(near) >= rivals) return near;
  }
  return {};
}

} // namespace

std::vector<std::string> gpu_addresses(const std::vector<rank_grant>& ranks) {
  std::set<std::string> addresses;
  for (const rank_grant& rank : ranks) {
    for (const auto& [identity, address] : rank.gpus) addresses.insert(address);
  }
  addresses.erase("");
  return {addresses.begin(), addresses.end()};
}

std::vector<rank_placement> place_ranks(const std::vector<rank_grant>& ranks,
                                        const node_layout& layout) {
  const seen_gpus gpus(ranks, layout);
  std::vector<rank_placement> placed;
  for (gpu_list& driven : deal_gpus(ranks, gpus)) placed.push_back({std::move(driven), {}});
  number_ranks(placed, gpus);
  if (!is_alike(ranks, &rank_grant::cores)) return placed;
  for (rank_placement& rank : placed)
    rank.cores = cores_for(rank, placed, ranks.front().cores, gpus);
  return placed;
}

} // namespace dcl::node
