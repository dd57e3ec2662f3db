// The order in which to chain a few things, so that neighbours are close.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace dcl::node {

using step_cost = std::function<std::int64_t(std::size_t from, std::size_t to)>;

/// A path from 0 through all of `count` stops. Up to 13 stops it has the least total cost, and is
/// the first such in lexical order. With more, each step is to the cheapest stop that is left.
std::vector<std::size_t> cheapest_path(std::size_t count, const step_cost& cost);

} // namespace dcl::node
