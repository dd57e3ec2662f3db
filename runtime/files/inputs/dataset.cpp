#include "runtime/files/inputs/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"

namespace dcl::inputs {

void dataset::require_unchanged(const hyperslab& part) const {
  origin->file.require_unchanged();
  for (const linked_file& other : linked) {
    bool is_read = true;
    for (std::size_t d = 0; d < other.bounds.size(); ++d) {
      is_read = is_read && part.start[d] < other.bounds[d].end &&
                part.start[d] + (part.extents[d] - 1) * part.step[d] >= other.bounds[d].begin;
    }
    if (is_read) require_stamp(other.path, other.stamp);
  }
}

void dataset::refuse(std::string_view why) const {
  throw input_error(fmt::format("cannot read {}: {}", title, why));
}

bool input_file::has(const std::string& name) const {
  return std::ranges::count(names(), name) > 0;
}

std::optional<std::string> input_file::dataset_for(const std::string& name) const {
  if (has(name)) return name;
  const std::vector<std::string> all = names();
  return all.size() == 1 ? std::optional(all.front()) : std::nullopt;
}

std::string input_file::title_of(std::string_view noun, std::string_view name) const {
  return fmt::format("the {} '{}' of {}", noun, name, file.path());
}

} // namespace dcl::inputs
