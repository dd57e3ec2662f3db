#include "runtime/storage/inputs.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/storage/loaded_source.hpp"

namespace dcl {
namespace {

/// MATLAB has no vectors, only rows and columns, so extents of 1 do not count.
shape squeezed(shape extents) {
  std::erase(extents, 1);
  return extents;
}

} // namespace

inputs::inputs(const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    const std::size_t equals = option.find('=');
    std::error_code unreadable;
    if (equals == std::string::npos || std::filesystem::exists(option, unreadable)) {
      open_hdf5_dataset(option, "/", nullptr);
      hdf5_files_.push_back(option);
    } else {
      open_array_file(option.substr(equals + 1), nullptr);
      array_files_.emplace(without_slash(option.substr(0, equals)), option.substr(equals + 1));
    }
  }
}

std::vector<std::pair<std::string, std::string>> inputs::named_paths() const {
  std::vector<std::pair<std::string, std::string>> all(array_files_.begin(), array_files_.end());
  for (const std::string& path : hdf5_files_) all.emplace_back("", path);
  return all;
}

std::vector<std::string> inputs::names_not_among(const std::vector<load_description>& loads) const {
  std::map<std::string, std::string> unread = array_files_;
  for (const load_description& load : loads) unread.erase(without_slash(load.dataset));
  std::vector<std::string> names;
  names.reserve(unread.size());
  for (const auto& [name, path] : unread) names.push_back(name);
  return names;
}

std::unique_ptr<dataset> inputs::find(const std::string& name, const type* element) const {
  if (const auto named = array_files_.find(without_slash(name)); named != array_files_.end())
    return open_array_file(named->second, element);
  for (const std::string& path : hdf5_files_) {
    if (std::unique_ptr<dataset> found = open_hdf5_dataset(path, name, element)) return found;
  }
  return nullptr;
}

std::optional<int64_t> inputs::extent_for(const load_description& load,
                                          std::size_t dimension) const {
  const std::unique_ptr<dataset> found = find(load.dataset, &load.element);
  if (!found) return std::nullopt;
  const int lanes = found->has_whole_elements ? 1 : load.element.lanes;
  const std::size_t rank = load.extents.size() + (lanes > 1 ? 1 : 0);
  if (found->extents.size() == rank) return found->extents[dimension];
  const shape extents = squeezed(found->extents);
  if (load.extents.size() == 1 && extents.size() <= 1) return volume(extents) / lanes;
  return extents.size() == rank ? std::optional(extents[dimension]) : std::nullopt;
}

void inputs::report_missing(const std::string& name) const {
  std::vector<std::string> paths;
  for (const auto& [dataset, path] : named_paths()) paths.push_back(path);
  if (paths.empty())
    throw input_error(
        fmt::format("there is no input to load '{}' from\nName a file with --input.", name));
  std::vector<std::string> names;
  names.reserve(array_files_.size());
  for (const auto& [given, path] : array_files_) names.push_back(given);
  for (const std::string& path : hdf5_files_)
    std::ranges::move(list_hdf5_datasets(path), std::back_inserter(names));
  const std::string meant = closest_name(without_slash(name), names);
  constexpr std::size_t most_shown = 12;
  const char* more = names.size() > most_shown ? ", ..." : ".";
  names.resize(std::min(names.size(), most_shown));
  throw input_error(fmt::format(
      "no dataset '{}' in {}\n{}", name, fmt::join(paths, " or "),
      !meant.empty()  ? fmt::format("Did you mean '{}'?", meant)
      : names.empty() ? "There are no datasets."
                      : fmt::format("The datasets are: {}{}", fmt::join(names, ", "), more)));
}

std::shared_ptr<source> inputs::open(const std::string& name, const std::string& buffer_name,
                                     const type& element, const shape& extents) const {
  std::unique_ptr<dataset> found = find(name, &element);
  if (!found) report_missing(name);
  shape needed = extents;
  if (element.lanes > 1 && !found->has_whole_elements) needed.push_back(element.lanes);
  const shape stored = squeezed(found->extents);
  const shape flat_vectors = squeezed({volume(extents), volume(needed, extents.size())});
  if (stored != squeezed(needed) && stored != flat_vectors &&
      stored != squeezed({volume(needed)})) {
    throw input_error(fmt::format("{} has shape {}, but the buffer '{}' needs {}\n{}", found->title,
                                  bracketed(found->extents), buffer_name, bracketed(needed),
                                  found->shape_hint));
  }
  return loaded_source(std::move(found), element);
}

} // namespace dcl
