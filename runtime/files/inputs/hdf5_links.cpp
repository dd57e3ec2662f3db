#include "runtime/files/inputs/hdf5_links.hpp"

#include <fmt/format.h>

#include <array>
#include <climits>
#include <filesystem>
#include <sstream>

#include "core/errors.hpp"
#include "runtime/files/inputs/hdf5_filters.hpp"

namespace dcl::inputs {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_virtual = 32;

/// The text from one of HDF5's calls that, given no room, says how much it needs.
template <typename Getter>
std::string text_from(const Getter& get) {
  std::vector<char> text(std::max<ssize_t>(get(nullptr, 0), 0) + 1);
  get(text.data(), text.size());
  return text.data();
}

std::string canonical_name(const fs::path& path) {
  std::error_code fault;
  return fs::weakly_canonical(fs::absolute(path, fault), fault);
}

/// The file that HDF5 opens for a name in `holder`, or "". The places are HDF5's, in its order.
std::string file_named(fs::path name, const fs::path& holder, const char* prefix_variable) {
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  const char* prefixes = std::getenv(prefix_variable);
  std::istringstream list(prefixes != nullptr ? prefixes : "");
  for (std::string prefix; std::getline(list, prefix, ':');) {
    constexpr std::string_view origin = "${ORIGIN}";
    if (prefix.starts_with(origin))
      prefix.replace(0, origin.size(), fs::absolute(holder).parent_path().string() + "/");
    places.push_back(prefix / name);
  }
  std::error_code fault;
  places.insert(places.end(), {holder.parent_path() / name, name,
                               fs::canonical(holder, fault).parent_path() / name});
  for (const fs::path& place : places) {
    if (fs::is_regular_file(place, fault)) return place;
  }
  return "";
}

/// The file, if it is external, and the object that a link names.
std::pair<std::string, std::string> target_of(hid_t group, const char* name,
                                              const H5L_info_t& link) {
  std::vector<char> value(link.u.val_size + 1);
  H5Lget_val(group, name, value.data(), link.u.val_size, H5P_DEFAULT);
  const char* file = "";
  const char* object = value.data();
  if (link.type == H5L_TYPE_EXTERNAL)
    H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &file, &object);
  return {file, object};
}

struct virtual_source {
  std::string file_as_named;
  /// Empty if there is no such file.
  std::string file;
  std::string name;
  /// Not open if it is missing.
  io::hdf5_handle data;
  /// The index of its mapping.
  std::size_t mapping;
};

/// The box of a virtual dataset that a mapping fills, or nothing if that has no end.
std::vector<span> bounds_of(hid_t creation, std::size_t mapping) {
  const io::hdf5_handle space = H5Pget_virtual_vspace(creation, mapping);
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS ||
      H5Sget_select_bounds(space, first.data(), last.data()) < 0) {
    return {};
  }
  std::vector<span> bounds;
  for (int d = 0; d < H5Sget_simple_extent_ndims(space); ++d) {
    if (last[d] >= INT64_MAX) return {};
    bounds.push_back({static_cast<int64_t>(first[d]), static_cast<int64_t>(last[d]) + 1});
  }
  return bounds;
}

/// A source's names may have `%b` for the number of a block, and have `%%` for `%`.
std::string with_block(std::string name, int block) {
  for (std::size_t at = 0; (at = name.find('%', at)) != std::string::npos; ++at)
    name.replace(at, 2, name[at + 1] == 'b' ? std::to_string(block) : "%");
  return name;
}

/// Calls `visit(virtual_source)`. A numbered series ends where a block after the first is missing.
template <typename Visit>
void for_each_source(hid_t data, hid_t creation, const Visit& visit) {
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string file = text_from(
        [&](char* to, std::size_t room) { return H5Pget_virtual_filename(creation, i, to, room); });
    const std::string name = text_from(
        [&](char* to, std::size_t room) { return H5Pget_virtual_dsetname(creation, i, to, room); });
    const bool is_series = with_block(file + name, 0) != with_block(file + name, 1);
    for (int block = 0; block == 0 || is_series; ++block) {
      virtual_source next{with_block(file, block), file_of(data), with_block(name, block), {}, i};
      if (file != ".") next.file = file_named(next.file_as_named, next.file, "HDF5_VDS_PREFIX");
      const io::hdf5_handle holder =
          file == "." ? H5Iget_file_id(data)
                      : H5Fopen(next.file.c_str(), H5F_ACC_RDONLY, io::file_access());
      next.data = H5Dopen2(holder, next.name.c_str(), H5P_DEFAULT);
      if (block > 0 && !next.data.is_open()) break;
      visit(next);
    }
  }
}

/// The files of a dataset's external storage, each with the size that its values need.
std::vector<std::pair<std::string, hsize_t>> external_storage(hid_t data, hid_t creation) {
  std::vector<std::pair<std::string, hsize_t>> files;
  if (H5Pget_external_count(creation) <= 0) return files;
  const io::hdf5_handle access = H5Dget_access_plist(data);
  const fs::path prefix =
      text_from([&](char* to, std::size_t room) { return H5Pget_efile_prefix(access, to, room); });
  hsize_t left = H5Sget_simple_extent_npoints(io::hdf5_handle(H5Dget_space(data))) *
                 H5Tget_size(io::hdf5_handle(H5Dget_type(data)));
  for (int i = 0; i < H5Pget_external_count(creation) && left > 0; ++i) {
    std::vector<char> name(PATH_MAX + 1);
    off_t offset = 0;
    hsize_t bytes = 0;
    H5Pget_external(creation, i, PATH_MAX, name.data(), &offset, &bytes);
    bytes = std::min(bytes, left);
    left -= bytes;
    files.emplace_back(prefix / name.data(), offset + bytes);
  }
  return files;
}

/// Collects the files that the links and datasets of files lead to.
struct link_survey {
  std::set<std::string> found{};
  /// Those that are yet to be surveyed.
  std::vector<std::string> waiting{};

  void add_hdf5(const std::string& path) {
    if (!path.empty() && found.insert(canonical_name(path)).second) waiting.push_back(path);
  }

  void add_link(hid_t root, const char* name, const H5L_info_t& link) {
    if (link.type == H5L_TYPE_EXTERNAL)
      add_hdf5(file_named(target_of(root, name, link).first, file_of(root), "HDF5_EXT_PREFIX"));
    if (link.type != H5L_TYPE_HARD) return;
    const io::hdf5_handle data = H5Oopen(root, name, H5P_DEFAULT);
    if (H5Iget_type(data) != H5I_DATASET) return;
    const io::hdf5_handle creation = H5Dget_create_plist(data);
    for_each_source(data, creation, [&](const virtual_source& next) { add_hdf5(next.file); });
    for (const auto& [path, bytes] : external_storage(data, creation))
      found.insert(canonical_name(path));
  }
};

/// Follows one dataset to its values.
struct value_survey {
  const std::string& title;
  const stamped_file& input;
  std::vector<linked_file> files{};
  /// The bounds of the dataset's own mapping that is being followed, and the sources seen under it.
  std::vector<span> bounds{};
  std::set<std::pair<std::string, std::string>> sound_sources{};

  void note(const std::string& path) {
    linked_file next{canonical_name(path), bounds};
    if (files.empty() || files.back().path != next.path || files.back().bounds != bounds)
      files.push_back(std::move(next));
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw input_error(fmt::format("cannot read {}: {}", title, why));
  }

  void add(hid_t data, std::size_t depth) {
    if (depth > deepest_virtual) refuse("it is virtual, and its sources lead round in a circle");
    if (file_of(data) != input.path()) note(file_of(data));
    const io::hdf5_handle creation = H5Dget_create_plist(data);
    prepare_filters(creation, title, input);
    for (const auto& [path, bytes] : external_storage(data, creation)) {
      const std::optional<file_stamp> stamp = stamp_of(path);
      if (!stamp || static_cast<hsize_t>(stamp->bytes) < bytes) {
        refuse(fmt::format("its values are stored in {}, which is {}", path,
                           stamp ? "cut short" : "missing"));
      }
      note(path);
    }
    for_each_source(data, creation, [&](const virtual_source& next) {
      if (next.file.empty())
        refuse(fmt::format("it is virtual, and its source file {} is missing", next.file_as_named));
      if (!next.data.is_open()) {
        refuse(fmt::format("it is virtual, and its source '{}' in {} is missing or damaged",
                           next.name, next.file));
      }
      if (depth == 0) {
        bounds = bounds_of(creation, next.mapping);
        sound_sources.clear();
      }
      if (sound_sources.contains({next.file, next.name})) return;
      if (next.file_as_named != ".") note(next.file);
      add(next.data, depth + 1);
      sound_sources.emplace(next.file, next.name);
    });
  }
};

} // namespace

std::string file_of(hid_t object) {
  return text_from([&](char* to, std::size_t room) { return H5Fget_name(object, to, room); });
}

std::set<std::string> files_linked_from(const std::string& path) {
  link_survey survey;
  survey.add_hdf5(path);
  for (std::size_t i = 0; i < survey.waiting.size(); ++i) {
    H5Lvisit(
        io::hdf5_handle(H5Fopen(survey.waiting[i].c_str(), H5F_ACC_RDONLY, io::file_access())),
        H5_INDEX_NAME, H5_ITER_NATIVE,
        [](hid_t root, const char* name, const H5L_info_t* link, void* state) -> herr_t {
          static_cast<link_survey*>(state)->add_link(root, name, *link);
          return 0;
        },
        &survey);
  }
  return survey.found;
}

std::vector<linked_file> files_behind(hid_t data, const std::string& title,
                                      const stamped_file& input) {
  value_survey survey{title, input};
  survey.add(data, 0);
  return survey.files;
}

std::string broken_link_in(hid_t file, const std::string& name) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = name.find('/', end + 1);
    const std::string start = name.substr(0, end);
    if (io::hdf5_handle(H5Oopen(file, start.c_str(), H5P_DEFAULT)).is_open()) continue;
    const std::string reason = io::hdf5_reason();
    H5L_info_t link{};
    if (H5Lget_info(file, start.c_str(), &link, H5P_DEFAULT) < 0) return "";
    if (link.type == H5L_TYPE_HARD) return fmt::format("'{}' is damaged ({})", start, reason);
    const auto [other_file, object] = target_of(file, start.c_str(), link);
    return fmt::format("'{}' is a broken link to '{}'{}", start, object,
                       other_file.empty() ? "" : " in the file " + other_file);
  }
  return "";
}

} // namespace dcl::inputs
