#include "runtime/storage/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/storage/hdf5.hpp"

namespace dcl {
namespace {

/// As HDF5 reads a path: from the root, and without empty parts or dots.
std::string normal_name(const std::string& name) {
  std::string normal;
  for (const std::filesystem::path& part : std::filesystem::path(name).relative_path()) {
    if (!part.empty() && part != ".") normal += "/" + part.string();
  }
  if (normal.empty()) throw input_error(fmt::format("'{}' is not a name for a dataset", name));
  return normal;
}

/// Several small frames, or a part of a large one, since a chunk must stay under 4 GiB.
std::vector<hsize_t> chunk_for(const shape& frame, std::size_t item_bytes) {
  constexpr hsize_t least_bytes = 1 << 13;
  constexpr hsize_t most_bytes = 1 << 26;
  std::vector<hsize_t> chunk(frame.size() + 1);
  hsize_t bytes = item_bytes;
  for (std::size_t d = frame.size(); d > 0; --d) {
    const hsize_t extent = std::max<hsize_t>(frame[d - 1], 1);
    const hsize_t chunks = (extent - 1) / std::max<hsize_t>(most_bytes / bytes, 1) + 1;
    chunk[d] = (extent - 1) / chunks + 1;
    bytes *= chunk[d];
  }
  chunk[0] = std::max<hsize_t>(least_bytes / bytes, 1);
  return chunk;
}

} // namespace

struct output::handles {
  hdf5_handle file;
  std::map<std::string, hdf5_handle> datasets;
  hid_t current = H5I_INVALID_HID;
  hdf5_handle space;
  hdf5_handle item_type;
};

output::output(network& ranks, const std::string& path, const std::vector<std::string>& kept)
    : ranks_(ranks), path_(path), kept_(kept), open_(std::make_unique<handles>()) {
  if (ranks.rank() == 0) staged_.emplace(path, "the output", kept);
  const std::string draft = ranks.broadcast(staged_ ? staged_->draft().string() : "");
  std::error_code unseen;
  if (!std::filesystem::exists(std::filesystem::path(draft).parent_path(), unseen)) {
    throw input_error(
        fmt::format("cannot write the output {}: rank {} does not see its folder\n"
                    "The output must be on a file system that all nodes share.",
                    path, ranks.rank()));
  }
  ranks.barrier();
  const hdf5_handle access = file_access();
  if (ranks.size() > 1) H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  open_->file = H5Fcreate(draft.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  check(open_->file.is_open());
  record_parameter("dcl.format", scalar::i32, format_version);
}

/// After a failure the handles are left open: closing them would wait for the other ranks.
output::~output() {
  if (open_->file.is_open()) static_cast<void>(open_.release());
}

void output::check(bool succeeded) const {
  if (!succeeded)
    throw run_error(fmt::format("cannot write the output {}: {}", path_, hdf5_reason()));
}

void output::record_parameter(const std::string& name, scalar type, number value) {
  std::array<std::byte, 8> bytes{};
  encode(type, value, bytes.data());
  const hdf5_handle stored = hdf5_type(type);
  const hdf5_handle attribute =
      H5Acreate2(open_->file, name.c_str(), stored, simple_space({}), H5P_DEFAULT, H5P_DEFAULT);
  check(attribute.is_open() && H5Awrite(attribute, stored, bytes.data()) >= 0);
}

void output::create(const std::string& name, const stored_dataset& described) {
  for (const auto& [other, unused] : datasets_) {
    if (other.starts_with(name + "/") || name.starts_with(other + "/")) {
      throw input_error(
          fmt::format("the output cannot have both '{}' and '{}', since a dataset is not a group",
                      other, name));
    }
  }
  const hdf5_handle item = hdf5_item_type(described.element);
  const hdf5_handle links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  const hdf5_handle creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation, false);
  const shape frame = described.item_extents();
  hdf5_handle space = simple_space(frame);
  if (described.frames) {
    std::vector<hsize_t> extents{0};
    extents.insert(extents.end(), frame.begin(), frame.end());
    std::vector<hsize_t> most = extents;
    // A chunk may not be larger than a fixed extent, nor empty.
    std::ranges::replace(most, hsize_t{0}, H5S_UNLIMITED);
    space = H5Screate_simple(static_cast<int>(extents.size()), extents.data(), most.data());
    H5Pset_chunk(creation, static_cast<int>(extents.size()),
                 chunk_for(frame, H5Tget_size(item)).data());
  }
  hdf5_handle made =
      H5Dcreate2(open_->file, name.c_str(), item, space, links, creation, H5P_DEFAULT);
  check(made.is_open());
  open_->datasets[name] = std::move(made);
  datasets_[name] = described;
}

void output::begin(const std::string& given_name, const type& element, const shape& extents,
                   bool as_frame) {
  const std::string name = normal_name(given_name);
  const stored_dataset wanted{element, extents,
                              as_frame ? std::optional<int64_t>(0) : std::nullopt};
  // HDF5's collective calls would wait for ever for a rank that has failed.
  ranks_.barrier();
  constexpr std::size_t most_open = 64;
  if (open_->datasets.size() > most_open) open_->datasets.clear();

  if (const auto earlier = datasets_.find(name); earlier != datasets_.end()) {
    const stored_dataset& has = earlier->second;
    const bool is_alike = has.extents == extents && has.element.name == element.name &&
                          has.frames.has_value() == as_frame;
    if (!is_alike && (as_frame || has.frames)) {
      const auto described = [](const stored_dataset& d) {
        return fmt::format("{}{}{}", d.frames ? "frames of " : "one ", d.element.name,
                           d.extents.empty() ? "" : bracketed(d.extents));
      };
      throw input_error(fmt::format("the dataset '{}' holds {}, and cannot also take {}",
                                    given_name, described(has), described(wanted)));
    }
    if (!is_alike) {
      open_->datasets.erase(name);
      check(H5Ldelete(open_->file, name.c_str(), H5P_DEFAULT) >= 0);
      datasets_.erase(earlier);
    }
  }
  if (!datasets_.contains(name)) create(name, wanted);
  hdf5_handle& data = open_->datasets[name];
  if (!data.is_open()) data = H5Dopen2(open_->file, name.c_str(), H5P_DEFAULT);
  check(data.is_open());

  stored_dataset& target = datasets_[name];
  if (target.frames) {
    const shape frame = target.item_extents();
    std::vector<hsize_t> grown{static_cast<hsize_t>(++*target.frames)};
    grown.insert(grown.end(), frame.begin(), frame.end());
    check(H5Dset_extent(data, grown.data()) >= 0);
  }
  current_ = &target;
  open_->current = data;
  open_->space = H5Dget_space(data);
  open_->item_type = hdf5_item_type(element);
}

void output::write(const region& elements, const std::byte* packed) {
  const type& element = current_->element;
  const std::size_t item_bytes = H5Tget_size(open_->item_type);
  std::vector<std::byte> without_gaps;
  if (item_bytes * element.lanes != element.bytes) {
    without_gaps.resize(elements.count() * element.lanes * item_bytes);
    const auto bytes = static_cast<int64_t>(element.bytes);
    pack({const_cast<std::byte*>(packed), 0, 1},
         {{0, static_cast<int64_t>(item_bytes) * element.lanes, bytes, elements.count()}},
         without_gaps.data());
    packed = without_gaps.data();
  }
  const region items = product(elements, span{0, element.lanes}, element.lanes);
  for_each_box(blocks_of(items), current_->item_extents(), [&](box part) {
    if (const std::optional<int64_t> frames = current_->frames) {
      part.start.insert(part.start.begin(), *frames - 1);
      part.extents.insert(part.extents.begin(), 1);
    }
    const hdf5_handle in_memory = select(open_->space, part);
    check(H5Dwrite(open_->current, open_->item_type, in_memory, open_->space, H5P_DEFAULT,
                   packed) >= 0);
    packed += volume(part.extents) * item_bytes;
  });
}

void output::publish() {
  ranks_.barrier();
  for (auto& [name, data] : open_->datasets) check(H5Dclose(data.release()) >= 0);
  check(H5Fclose(open_->file.release()) >= 0);
  ranks_.barrier();
  if (staged_) {
    staged_->publish();
    write_xdmf_beside(path_, datasets_, kept_);
  }
}

} // namespace dcl
