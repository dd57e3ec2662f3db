#include "runtime/files/output/output_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::output {
namespace {

constexpr const char* format_attribute = "dcl.format";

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

bool output_file::is_output(const std::string& path) {
  const io::hdf5_handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, io::file_access());
  return file.is_open() && H5Aexists(file, format_attribute) > 0;
}

output_file::output_file(std::optional<int> communicator, const std::string& path,
                         std::string title, const std::vector<parameter_value>& parameters)
    : title_(std::move(title)) {
  const io::hdf5_handle access = io::file_access();
  if (communicator) H5Pset_fapl_mpio(access, MPI_Comm_f2c(*communicator), MPI_INFO_NULL);
  file_ = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  check(file_.is_open());
  record({format_attribute, scalar::i32, format_version});
  for (const parameter_value& parameter : parameters) record(parameter);
}

void output_file::check(bool succeeded) const {
  if (!succeeded) throw run_error(fmt::format("cannot write {}: {}", title_, io::hdf5_reason()));
}

void output_file::add_attribute(hid_t object, const std::string& name, scalar type,
                                const shape& extents, const void* values) {
  const io::hdf5_handle stored = io::hdf5_type(type);
  const io::hdf5_handle attribute =
      H5Acreate2(object, name.c_str(), stored, io::simple_space(extents), H5P_DEFAULT, H5P_DEFAULT);
  check(attribute.is_open() && H5Awrite(attribute, stored, values) >= 0);
}

void output_file::record(const parameter_value& parameter) {
  std::array<std::byte, 8> bytes{};
  encode(parameter.type, parameter.value, bytes.data());
  add_attribute(file_, parameter.name, parameter.type, {}, bytes.data());
}

io::hdf5_handle output_file::add_dataset(const std::string& name, const type& element, hid_t space,
                                         hid_t creation) {
  const io::hdf5_handle links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation, false);
  io::hdf5_handle made = H5Dcreate2(file_, name.c_str(), io::hdf5_item_type(element), space, links,
                                    creation, H5P_DEFAULT);
  check(made.is_open());
  return made;
}

void output_file::reserve(const std::string& name, const stored_dataset& described,
                          const std::vector<span>& lost_frames) {
  const io::hdf5_handle creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  shape extents = described.item_extents();
  if (described.frames) extents.insert(extents.begin(), *described.frames);
  const io::hdf5_handle made =
      add_dataset(name, described.element, io::simple_space(extents), creation);
  shape rows;
  for (const span frames : lost_frames) rows.insert(rows.end(), {frames.begin, frames.end - 1});
  if (!rows.empty())
    add_attribute(made, "dcl.lost_frames", scalar::i64, {std::ssize(lost_frames), 2}, rows.data());
}

void output_file::create(const std::string& name, const stored_dataset& described) {
  const io::hdf5_handle creation = H5Pcreate(H5P_DATASET_CREATE);
  const shape frame = described.item_extents();
  io::hdf5_handle space = io::simple_space(frame);
  if (described.frames) {
    std::vector<hsize_t> extents{0};
    extents.insert(extents.end(), frame.begin(), frame.end());
    std::vector<hsize_t> most = extents;
    // A chunk may not be larger than a fixed extent, nor empty.
    std::ranges::replace(most, hsize_t{0}, H5S_UNLIMITED);
    space = H5Screate_simple(static_cast<int>(extents.size()), extents.data(), most.data());
    H5Pset_chunk(creation, static_cast<int>(extents.size()),
                 chunk_for(frame, H5Tget_size(io::hdf5_item_type(described.element))).data());
  }
  datasets_[name] = add_dataset(name, described.element, space, creation);
}

void output_file::remove(const std::string& name) {
  datasets_.erase(name);
  check(H5Ldelete(file_, name.c_str(), H5P_DEFAULT) >= 0);
}

void output_file::aim(const std::string& name, const stored_dataset& described, int64_t frames) {
  if (datasets_.size() > most_open) datasets_.clear();
  io::hdf5_handle& data = datasets_[name];
  if (!data.is_open()) data = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
  check(data.is_open());
  if (described.frames) {
    const shape frame = described.item_extents();
    std::vector<hsize_t> grown{static_cast<hsize_t>(frames)};
    grown.insert(grown.end(), frame.begin(), frame.end());
    check(H5Dset_extent(data, grown.data()) >= 0);
  }
  target_ = {data, described.element, described.item_extents(),
             described.frames ? std::optional(frames) : std::nullopt};
}

void output_file::write_later(regions::region elements, std::vector<std::byte> packed) {
  bytes_waiting_ += packed.size();
  waiting_.push_back({target_, std::move(elements), std::move(packed)});
}

bool output_file::write_some() {
  constexpr std::size_t least_bytes = 1 << 18;
  if (waiting_.empty()) return false;
  waiting_write& oldest = waiting_.front();
  const std::size_t each = oldest.aimed.element.bytes;
  const int64_t first = oldest.elements.bounds().begin;
  const regions::region portion = oldest.elements.clipped(
      {first, first + static_cast<int64_t>(std::max(least_bytes, bytes_waiting_ / 32) / each) + 1});
  write(oldest.aimed, portion, oldest.packed.data() + oldest.bytes_written);
  oldest.bytes_written += portion.count() * each;
  bytes_waiting_ -= portion.count() * each;
  oldest.elements -= portion;
  if (oldest.elements.empty()) waiting_.pop_front();
  return !waiting_.empty();
}

void output_file::write(const target& aimed, const regions::region& elements,
                        const std::byte* packed) {
  const type& element = aimed.element;
  const io::hdf5_handle item_type = io::hdf5_item_type(element);
  const io::hdf5_handle space = H5Dget_space(aimed.dataset);
  const std::size_t item_bytes = H5Tget_size(item_type);
  std::vector<std::byte> without_gaps;
  if (item_bytes * element.lanes != element.bytes) {
    without_gaps.resize(elements.count() * element.lanes * item_bytes);
    const auto bytes = static_cast<int64_t>(element.bytes);
    regions::pack({const_cast<std::byte*>(packed), 0, 1},
                  {{0, static_cast<int64_t>(item_bytes) * element.lanes, bytes, elements.count()}},
                  without_gaps.data());
    packed = without_gaps.data();
  }
  const regions::region items = product(elements, span{0, element.lanes}, element.lanes);
  io::for_each_box(blocks_of(items), aimed.item_extents, [&](io::box part) {
    if (aimed.frames) {
      part.start.insert(part.start.begin(), *aimed.frames - 1);
      part.extents.insert(part.extents.begin(), 1);
    }
    const io::hdf5_handle in_memory = io::select(space, part);
    check(H5Dwrite(aimed.dataset, item_type, in_memory, space, H5P_DEFAULT, packed) >= 0);
    packed += volume(part.extents) * item_bytes;
  });
}

void output_file::close() {
  for (auto& [name, data] : datasets_) check(H5Dclose(data.release()) >= 0);
  check(H5Fclose(file_.release()) >= 0);
}

} // namespace dcl::output
