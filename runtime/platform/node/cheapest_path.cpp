#include "runtime/platform/node/cheapest_path.hpp"

#include <algorithm>
#include <numeric>

namespace dcl::node {
namespace {

constexpr std::size_t most_stops_to_search = 13;

std::size_t bit_of(std::size_t stop) { return std::size_t{1} << stop; }

/// Held and Karp's table: the least cost of going on from a stop through a set of others.
std::vector<std::vector<std::int64_t>> costs_to_finish(std::size_t count, const step_cost& cost) {
  std::vector<std::vector<std::int64_t>> least(count, std::vector(bit_of(count), INT64_MAX));
  std::vector<std::int64_t> steps;
  for (std::size_t from = 0; from < count; ++from) {
    least[from][0] = 0;
    for (std::size_t to = 0; to < count; ++to) steps.push_back(cost(from, to));
  }
  for (std::size_t set = 1; set < bit_of(count); ++set) {
    for (std::size_t to = 0; to < count; ++to) {
      for (std::size_t from = 0; from < count && (set & bit_of(to)) != 0; ++from) {
        least[from][set] =
            std::min(least[from][set], steps[from * count + to] + least[to][set ^ bit_of(to)]);
      }
    }
  }
  return least;
}

} // namespace

std::vector<std::size_t> cheapest_path(std::size_t count, const step_cost& cost) {
  const bool is_searched = count <= most_stops_to_search;
  const auto to_finish = costs_to_finish(is_searched ? count : 0, cost);
  std::vector<std::size_t> path(count);
  std::iota(path.begin(), path.end(), 0);
  for (std::size_t done = 1; done < count; ++done) {
    std::size_t left = 0;
    for (std::size_t at = done; at < count && is_searched; ++at) left |= bit_of(path[at]);
    const auto rest = path.begin() + static_cast<std::ptrdiff_t>(done);
    const auto next = std::ranges::min_element(rest, path.end(), {}, [&](std::size_t to) {
      return cost(path[done - 1], to) + (is_searched ? to_finish[to][left ^ bit_of(to)] : 0);
    });
    std::rotate(rest, next, next + 1);
  }
  return path;
}

} // namespace dcl::node
