#include "runtime/models/balance/redeal.hpp"

#include <algorithm>
#include <queue>

namespace dcl::balance {
namespace {

/// `crews` is by worker: those that share its leftover.
std::vector<planner::cut::slab> slabs_of(const std::vector<leftover>& left,
                                         const std::vector<std::vector<worker_id>>& crews,
                                         int64_t grain) {
  std::vector<planner::cut::slab> slabs;
  for (std::size_t owner = 0; owner < left.size(); ++owner) {
    const span all = left[owner].groups;
    const int64_t members = std::ssize(crews[owner]);
    const auto bound = [&](int64_t member) {
      const auto grains = static_cast<int64_t>(wide_int{all.size() / grain} * member / members);
      return member == members ? all.end : all.begin + grains * grain;
    };
    for (int64_t member = 0; member < members; ++member)
      slabs.push_back({crews[owner][member], {bound(member), bound(member + 1)}});
  }
  std::ranges::sort(slabs, {}, [](const planner::cut::slab& part) { return part.groups.begin; });
  return slabs;
}

std::vector<std::vector<worker_id>> owners_alone(const std::vector<leftover>& left) {
  std::vector<std::vector<worker_id>> crews(left.size());
  for (int w = 0; w < std::ssize(left); ++w) {
    if (!left[w].groups.empty()) crews[w] = {worker_id{w}};
  }
  return crews;
}

} // namespace

std::vector<planner::cut::slab> redeal(const std::vector<leftover>& left, int64_t grain) {
  std::vector<std::vector<worker_id>> crews = owners_alone(left);
  std::priority_queue<std::pair<double, int>> longest;
  const auto offer = [&](int owner) {
    const int64_t members = std::ssize(crews[owner]);
    if (members > 0 && left[owner].groups.size() / grain > members)
      longest.emplace(left[owner].seconds / static_cast<double>(members), owner);
  };
  for (int w = 0; w < std::ssize(left); ++w) offer(w);
  for (int w = 0; w < std::ssize(left) && !longest.empty(); ++w) {
    if (!left[w].groups.empty()) continue;
    const int owner = longest.top().second;
    longest.pop();
    crews[owner].push_back(worker_id{w});
    offer(owner);
  }
  return slabs_of(left, crews, grain);
}

std::vector<planner::cut::slab> as_they_are(const std::vector<leftover>& left) {
  return slabs_of(left, owners_alone(left), 1);
}

} // namespace dcl::balance
