#include "runtime/files/inputs/fitting.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"

namespace dcl::inputs {
namespace {

/// MATLAB has no vectors, only rows and columns, so extents of 1 do not count.
shape squeezed(shape extents) {
  std::erase(extents, 1);
  return extents;
}

bool is_known(const shape& extents) { return std::ranges::count(extents, unknown_extent) == 0; }

shape in_order(const dataset& values, bool is_reversed) {
  return is_reversed ? shape(values.extents.rbegin(), values.extents.rend()) : values.extents;
}

/// There are no more indices than dimensions.
shape extents_of_slice(const shape& whole, const std::vector<dataset_index>& indices) {
  shape extents;
  for (std::size_t d = 0; d < whole.size(); ++d) {
    const dataset_index index = d < indices.size() ? indices[d] : dataset_index{};
    if (index.kind != index_kind::single)
      extents.push_back(index.kind == index_kind::whole ? whole[d] : index.count);
  }
  return extents;
}

int lanes_in(const dataset& values, const load_request& load) {
  return values.item.is_whole_vector ? 1 : load.element.lanes;
}

/// `needed`, with its unknown extents taken from `given`, if the two agree dimension by dimension.
std::optional<shape> matched(const shape& given, shape needed, bool skips_ones) {
  std::size_t at = 0;
  for (int64_t& extent : needed) {
    if (skips_ones && extent == 1) continue;
    if (at == given.size()) return std::nullopt;
    if (extent == unknown_extent) extent = given[at];
    if (given[at] != unknown_extent && given[at] != extent) return std::nullopt;
    ++at;
  }
  return at == given.size() ? std::optional(needed) : std::nullopt;
}

/// A dataset has the buffer's shape, or is flat and has its size. Lanes are one more dimension.
std::optional<shape> fitted(const shape& given, const shape& buffer, int lanes) {
  shape needed = buffer;
  if (lanes > 1) needed.push_back(lanes);
  const shape long_ones = squeezed(given);
  std::optional<shape> found = matched(given, needed, false);
  if (!found) found = matched(long_ones, needed, true);
  if (found) return shape(found->begin(), found->begin() + std::ssize(buffer));

  const bool is_flat =
      long_ones.size() <= 1 || (lanes > 1 && long_ones.size() == 2 && long_ones[1] == lanes);
  if (!is_flat) return std::nullopt;
  if (!is_known(given)) return buffer;
  if (volume(given) % lanes != 0) return std::nullopt;
  const int64_t elements = volume(given) / lanes;
  if (is_known(buffer)) return volume(buffer) == elements ? std::optional(buffer) : std::nullopt;
  return buffer.size() == 1 ? shape{elements} : buffer;
}

std::string shape_text(const shape& extents, const std::vector<std::string>& names = {}) {
  std::vector<std::string> parts;
  for (std::size_t d = 0; d < extents.size(); ++d) {
    parts.push_back(extents[d] != unknown_extent            ? std::to_string(extents[d])
                    : d < names.size() && !names[d].empty() ? names[d]
                                                            : "?");
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

} // namespace

std::vector<dataset_fit> ways_to_fit(const dataset& values, const load_request& load) {
  std::vector<dataset_fit> ways;
  for (const bool is_reversed : {true, false}) {
    if (values.order == (is_reversed ? index_order::as_stored : index_order::reversed)) continue;
    if (load.indices.size() > values.extents.size()) continue;
    const shape given = extents_of_slice(in_order(values, is_reversed), load.indices);
    if (auto extents = fitted(given, load.extents, lanes_in(values, load)))
      ways.push_back({is_reversed, std::move(*extents)});
  }
  // A whole row or column holds the same values either way.
  if (ways.size() == 2 && load.indices.empty() && squeezed(values.extents).size() <= 1) {
    if (!is_known(ways[0].extents)) std::swap(ways[0], ways[1]);
    if (ways[0].extents == ways[1].extents || !is_known(ways[1].extents)) ways.pop_back();
  }
  return ways;
}

std::string misfit_of(const dataset& values, const load_request& load) {
  const shape whole = in_order(values, values.order != index_order::as_stored);
  const std::string subject =
      fmt::format("{} has {} {}", values.title,
                  values.order == index_order::matlab ? "size" : "shape", bracketed(whole));
  if (load.indices.size() > whole.size()) {
    return fmt::format("{}, but this load gives it {} indices", subject, load.indices.size());
  }
  shape needed = load.extents;
  if (lanes_in(values, load) > 1) needed.push_back(load.element.lanes);
  const shape given = extents_of_slice(whole, load.indices);
  const auto rank = std::ssize(squeezed(given));
  const auto needed_rank = std::max<int64_t>(std::ssize(squeezed(needed)), 1);
  std::string advice;
  if (rank > needed_rank || (rank > 1 && rank < needed_rank)) {
    advice = fmt::format("That is {} for {}.", counted(rank, "dimension"), needed_rank);
    if (rank > needed_rank && load.indices.empty()) {
      advice +=
          fmt::format(" To take one frame, write: load {} as \"{}\"[0]", load.buffer, load.dataset);
    }
    if (!values.shape_hint.empty()) advice += '\n';
  }
  return fmt::format("{}{}, but the buffer '{}' needs {}\n{}{}", subject,
                     load.indices.empty() ? "" : ", and this slice of it " + shape_text(given),
                     load.buffer, shape_text(needed, load.parameters), advice, values.shape_hint);
}

std::string ambiguity_of(const dataset& values, const load_request& load) {
  return fmt::format(
      "{0} is a MATLAB array of size {1}, which fits the buffer '{2}' both ways\n"
      "Give --matlab-order same to have A(i, j) in {2}[i, j], or --matlab-order reversed to have "
      "it in {2}[j, i], as it lies in MATLAB's memory.",
      values.title, bracketed(in_order(values, true)), load.buffer);
}

} // namespace dcl::inputs
