#include "runtime/files/inputs/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/loaded_source.hpp"

namespace dcl::inputs {
namespace {

constexpr std::size_t most_kept_open = 64;

load_request request_for(const load_description& load, const shape& extents) {
  load_request request{load.dataset, {}, load.buffer, load.element, extents, load.extents};
  for (const index_kind kind : load.indices) request.indices.push_back({kind});
  return request;
}

/// What to suggest for a name that is not among these.
std::string other_names(const std::string& name, std::vector<std::string> names) {
  const std::string meant = closest_name(name, names);
  if (!meant.empty()) return fmt::format("Did you mean '{}'?", meant);
  if (names.empty()) return "There are no datasets.";
  constexpr std::size_t most_shown = 12;
  const char* more = names.size() > most_shown ? ", ..." : ".";
  names.resize(std::min(names.size(), most_shown));
  return fmt::format("The datasets are: {}{}", fmt::join(names, ", "), more);
}

} // namespace

inputs::inputs(const input_options& options) {
  std::vector<std::string> raw;
  std::ranges::transform(options.raw, std::back_inserter(raw), without_slash);
  for (const std::string& option : options.files) add(option, raw);
  std::ranges::stable_sort(files_, [](const given_file& a, const given_file& b) {
    return !a.name.empty() && (b.name.empty() || a.name < b.name);
  });
  for (const std::string& name : raw) {
    if (name.empty() || std::ranges::count(files_, name, &given_file::name) == 0)
      throw input_error(fmt::format("--raw {0}: there is no --input {0}=FILE", name));
  }
  for (const std::string& option : options.matlab_orders) add_matlab_order(option);
}

void inputs::add(const std::string& option, const std::vector<std::string>& raw) {
  given_file given{"", option};
  const std::size_t equals = option.find('=');
  if (std::error_code unreadable;
      equals != std::string::npos && !std::filesystem::exists(option, unreadable)) {
    given = {without_slash(option.substr(0, equals)), option.substr(equals + 1)};
    if (given.name.empty())
      throw input_error(fmt::format("--input {}: a dataset needs a name", option));
    if (const auto other = std::ranges::find(files_, given.name, &given_file::name);
        other != files_.end()) {
      throw input_error(fmt::format("--input gives the name '{}' twice, to {} and to {}",
                                    given.name, other->path, given.path));
    }
    given.is_raw = std::ranges::count(raw, given.name) > 0;
  }
  given.stamp = stamped_file(given.path).stamp();
  const std::shared_ptr<const input_file> file = opened(given);
  if (kept_open_.size() < most_kept_open) kept_open_.push_back(file);
  for (const std::string& path : file->linked_files()) linked_.emplace(path, stamp_of(path));
  files_.push_back(std::move(given));
}

void inputs::add_matlab_order(const std::string& option) {
  const std::size_t equals = option.rfind('=');
  const std::string order = option.substr(equals + 1);
  const std::string name =
      equals == std::string::npos ? "" : without_slash(option.substr(0, equals));
  if (order != "same" && order != "reversed")
    throw input_error(fmt::format("--matlab-order {}: the orders are same and reversed", option));
  if (keeps_indices_.try_emplace(name, order == "same").first->second != (order == "same"))
    throw input_error(fmt::format("--matlab-order {}: the other order is given too", option));
}

std::shared_ptr<const input_file> inputs::opened(const given_file& given) {
  if (std::shared_ptr<const input_file> file = given.opened.lock()) {
    file->file.require_unchanged();
    return file;
  }
  require_stamp(given.path, given.stamp);
  stamped_file bytes(given.path);
  std::shared_ptr<const input_file> file =
      given.is_raw ? open_raw(std::move(bytes), true, "A raw file holds elements and nothing else.")
                   : open_input(std::move(bytes), given.name);
  require_stamp(given.path, given.stamp);
  given.opened = file;
  return file;
}

std::vector<std::pair<std::string, std::string>> inputs::named_paths() const {
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(files_.size());
  for (const given_file& given : files_) all.emplace_back(given.name, given.path);
  return all;
}

std::vector<std::string> inputs::all_paths() const {
  std::vector<std::string> all;
  all.reserve(files_.size() + linked_.size());
  for (const given_file& given : files_) all.push_back(given.path);
  for (const auto& [path, stamp] : linked_) all.push_back(path);
  return all;
}

std::vector<std::pair<std::string, std::string>> inputs::names_not_among(
    const std::vector<load_description>& loads) const {
  std::vector<std::pair<std::string, std::string>> names;
  names.reserve(files_.size() + keeps_indices_.size());
  for (const given_file& given : files_) names.emplace_back("--input", given.name);
  for (const auto& [name, keeps] : keeps_indices_) names.emplace_back("--matlab-order", name);
  std::set<std::string> loaded{""};
  for (const load_description& load : loads) loaded.insert(without_slash(load.dataset));
  std::erase_if(names, [&](const auto& given) { return loaded.contains(given.second); });
  return names;
}

void inputs::require_unchanged() const {
  for (const given_file& given : files_) require_stamp(given.path, given.stamp);
}

inputs::located inputs::locate(const std::string& name) const {
  const std::string plain = without_slash(name);
  for (const given_file& given : files_) {
    if (!given.name.empty() && given.name != plain) continue;
    const std::shared_ptr<const input_file> file = opened(given);
    if (given.name.empty()) {
      if (file->has(plain)) return {file, plain};
      continue;
    }
    if (const std::optional<std::string> meant = file->dataset_for(plain)) return {file, *meant};
    const std::string why = file->why_missing(plain);
    throw input_error(fmt::format("no dataset '{}' in {}\n{}", plain, given.path,
                                  why.empty() ? other_names(plain, file->names()) : why));
  }
  return {};
}

std::shared_ptr<dataset> inputs::find(const std::string& name, const type& element) const {
  if (const auto known = sliced_.find({name, element.name}); known != sliced_.end())
    return known->second;
  const auto [file, name_in_file] = locate(name);
  if (!file) return nullptr;
  std::shared_ptr<dataset> found = file->open(name_in_file, element);
  found->origin = file;
  for (linked_file& other : found->linked) {
    if (!linked_.contains(other.path)) {
      // A link may have been made to lead elsewhere.
      for (const auto& [path, stamp] : linked_) require_stamp(path, stamp);
    }
    other.stamp = linked_.contains(other.path) ? linked_.at(other.path) : stamp_of(other.path);
    require_stamp(other.path, other.stamp);
  }
  return found;
}

std::shared_ptr<dataset> inputs::require(const load_request& load) const {
  if (std::shared_ptr<dataset> found = find(load.dataset, load.element)) return found;
  throw input_error(absence_of(load.dataset));
}

std::string inputs::absence_of(const std::string& name) const {
  if (files_.empty())
    return fmt::format("there is no input to load '{}' from\nName a file with --input.", name);
  const std::string plain = without_slash(name);
  std::vector<std::string> paths;
  std::vector<std::string> names;
  std::string why;
  for (const given_file& given : files_) {
    paths.push_back(given.path);
    if (!given.name.empty()) {
      names.push_back(given.name);
      continue;
    }
    const std::shared_ptr<const input_file> file = opened(given);
    std::ranges::move(file->names(), std::back_inserter(names));
    if (why.empty()) why = file->why_missing(plain);
  }
  return fmt::format("no dataset '{}' in {}\n{}{}{}", name, fmt::join(paths, " or "), why,
                     why.empty() ? "" : "\n", other_names(plain, names));
}

std::vector<dataset_fit> inputs::chosen_fits(const dataset& values,
                                             const load_request& load) const {
  std::vector<dataset_fit> ways = ways_to_fit(values, load);
  const auto named = keeps_indices_.find(without_slash(load.dataset));
  const auto chosen = named != keeps_indices_.end() ? named : keeps_indices_.find("");
  if (chosen == keeps_indices_.end() || ways.empty()) return ways;
  // The file has MATLAB's last index first, so keeping MATLAB's indices reverses the file's.
  const auto is_other = [&](const dataset_fit& way) { return way.is_reversed != chosen->second; };
  if (ways.size() == 2) std::erase_if(ways, is_other);
  const bool order_matters =
      values.order == index_order::matlab &&
      std::ranges::count_if(values.extents, [](int64_t n) { return n > 1; }) > 1;
  if (chosen == named && order_matters && is_other(ways.front())) {
    throw input_error(
        fmt::format("--matlab-order {}={}: {} fits the buffer '{}' only in the other order",
                    named->first, named->second ? "same" : "reversed", values.title, load.buffer));
  }
  return ways;
}

dataset_fit inputs::only_fit(const dataset& values, const load_request& load) const {
  const std::vector<dataset_fit> ways = chosen_fits(values, load);
  if (ways.size() == 1) return ways.front();
  throw input_error(ways.empty() ? misfit_of(values, load) : ambiguity_of(values, load));
}

inputs::extent_answer inputs::extent_for(const load_description& load, const shape& known,
                                         std::size_t dimension) const {
  const std::shared_ptr<dataset> found = find(load.dataset, load.element);
  const load_request request = request_for(load, known);
  if (!found) return {.doubt = files_.empty() ? "" : absence_of(load.dataset)};
  if (!found->gives_extents) return {.doubt = found->shape_hint};
  const std::vector<dataset_fit> ways = chosen_fits(*found, request);
  if (ways.empty()) return {.doubt = misfit_of(*found, request)};
  const int64_t extent = ways.front().extents[dimension];
  if (extent != ways.back().extents[dimension])
    return {.doubt = ambiguity_of(*found, request), .needs_choice = true};
  if (extent != unknown_extent) return {extent};
  return {.doubt = fmt::format("{} has shape {}, from which this load cannot tell that extent",
                               found->title, bracketed(found->extents))};
}

void inputs::check(const load_description& load, const shape& extents) const {
  const load_request request = request_for(load, extents);
  const std::shared_ptr<dataset> found = require(request);
  const bool has_range = std::ranges::count(load.indices, index_kind::range) > 0;
  if (!has_range || load.indices.size() > found->extents.size())
    std::ignore = only_fit(*found, request);
}

std::shared_ptr<regions::value_source> inputs::open(const load_request& load) const {
  const std::shared_ptr<dataset> found = require(load);
  if (!load.indices.empty()) {
    if (sliced_.size() == most_kept_open) sliced_.clear();
    sliced_.try_emplace({load.dataset, load.element.name}, found);
  }
  return loaded_source({found, only_fit(*found, load).is_reversed, load.indices}, load.element);
}

std::shared_ptr<dataset> inputs::linked_dataset(const load_description& load) const {
  const auto [file, name] = locate(load.dataset);
  return file && file->only_links_to(name) ? find(load.dataset, load.element) : nullptr;
}

} // namespace dcl::inputs
