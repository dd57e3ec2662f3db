// Reads datasets as other programs write them.
#include <fmt/core.h>

#include <array>
#include <fstream>

#include "core/errors.hpp"
#include "runtime/storage/dataset.hpp"
#include "runtime/storage/hdf5.hpp"

namespace dcl {
namespace {

hdf5_handle open_file(const std::string& path) {
  hdf5_handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access());
  if (file.is_open()) return file;
  std::string reason = hdf5_reason();
  std::string start(10, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("CDF"))
    reason = "it is classic netCDF, and not netCDF-4. Convert it with `nccopy -k nc4`";
  else if (start == "MATLAB 5.0")
    reason = "it is an older MAT-file, and not HDF5. Save it with '-v7.3'";
  else if (start.starts_with("\x93NUMPY"))
    reason = "it is a .npy file. Name its dataset: --input NAME=" + path;
  else if (reason == "file signature not found")
    reason = "it is not an HDF5 file";
  throw input_error(fmt::format("cannot read the input {}: {}", path, reason));
}

/// The scalar that holds every value of a type in the file.
std::optional<scalar> scalar_for(hid_t stored) {
  const std::size_t bytes = H5Tget_size(stored);
  switch (H5Tget_class(stored)) {
    case H5T_ENUM: return scalar_for(hdf5_handle(H5Tget_super(stored)));
    case H5T_FLOAT:
      return bytes == 4                                     ? scalar::f32
             : H5Tequal(stored, hdf5_type(scalar::f16)) > 0 ? scalar::f16
                                                            : scalar::f64;
    case H5T_INTEGER:
      for (const scalar type : {scalar::i8, scalar::u8, scalar::i16, scalar::u16, scalar::i32,
                                scalar::u32, scalar::i64, scalar::u64}) {
        if (bytes_of(type) >= bytes && is_unsigned(type) == (H5Tget_sign(stored) == H5T_SGN_NONE))
          return type;
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<double> real_attribute(hid_t object, const char* name) {
  const hdf5_handle attribute = H5Aopen(object, name, H5P_DEFAULT);
  double value = 0;
  if (!attribute.is_open() ||
      H5Sget_simple_extent_npoints(hdf5_handle(H5Aget_space(attribute))) != 1 ||
      H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) < 0) {
    return std::nullopt;
  }
  return value;
}

class hdf5_dataset final : public dataset {
public:
  hdf5_dataset(hdf5_handle file, std::string name, const std::string& path, const type* element)
      : file_(std::move(file)), name_(std::move(name)) {
    title = fmt::format("the dataset '{}' of {}", name_, path);
    open();
    extents = extents_of(space_);
    if (H5Aexists(data_, "MATLAB_class") > 0)
      shape_hint = "MATLAB stores an array with its dimensions reversed. Save its transpose.";
    lies_elsewhere = is_in_other_files();
    if (element != nullptr) {
      check_filters();
      memory_type_ = item_type(hdf5_handle(H5Dget_type(data_)), *element, leaves, "");
      item_bytes = H5Tget_size(memory_type_);
      const auto scale = real_attribute(data_, "scale_factor");
      const auto offset = real_attribute(data_, "add_offset");
      if (scale || offset) packed = {scale.value_or(1), offset.value_or(0)};
    }
    data_ = {};
  }

  void read(const std::vector<block>& items, std::byte* to) override {
    if (!data_.is_open()) open();
    for_each_box(items, extents, [&](const box& part) {
      if (H5Dread(data_, memory_type_, select(space_, part), space_, H5P_DEFAULT, to) < 0) {
        throw input_error(fmt::format("cannot read {}: {}", title, hdf5_reason()));
      }
      to += volume(part.extents) * item_bytes;
    });
  }

  void rest() override { data_ = {}; }

private:
  void open() {
    // Portions cut through chunks, and a chunk that has left the cache is decompressed again.
    const hdf5_handle access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 65521, std::size_t{1} << 29, 1);
    data_ = H5Dopen2(file_, name_.c_str(), access);
    if (!data_.is_open())
      throw input_error(fmt::format("cannot read {}: {}", title, hdf5_reason()));
    space_ = H5Dget_space(data_);
  }

  [[nodiscard]] bool is_in_other_files() const {
    const auto file_of = [](hid_t object) {
      std::string name(H5Fget_name(object, nullptr, 0) + 1, '\0');
      H5Fget_name(object, name.data(), name.size());
      return name;
    };
    const hdf5_handle creation = H5Dget_create_plist(data_);
    return file_of(data_) != file_of(file_) || H5Pget_layout(creation) == H5D_VIRTUAL ||
           H5Pget_external_count(creation) > 0;
  }

  void check_filters() const {
    const hdf5_handle creation = H5Dget_create_plist(data_);
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      std::array<char, 64> name{};
      const H5Z_filter_t filter =
          H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
      if (H5Zfilter_avail(filter) > 0) continue;
      throw input_error(
          fmt::format("{} is compressed with '{}' (filter {}), which this HDF5 library lacks\n"
                      "Write it with gzip, or name the filter's folder in HDF5_PLUGIN_PATH.",
                      title, name.data(), filter));
    }
  }

  /// The type to read an item as: the stored numbers, in the host's byte order, and in the order of
  /// the buffer's fields.
  hdf5_handle item_type(hid_t stored, const type& wanted, std::vector<leaf>& found,
                        const std::string& path) const {
    const std::string subject =
        path.empty() ? title : fmt::format("the member '{}' of {}", path, title);
    if (wanted.fields.empty()) {
      const std::optional<scalar> type = scalar_for(stored);
      if (!type)
        throw input_error(
            fmt::format("{} does not hold plain numbers, as {} needs", subject, wanted.name));
      found.push_back({*type, 0});
      return H5Tget_class(stored) == H5T_ENUM
                 ? hdf5_handle(H5Tget_native_type(stored, H5T_DIR_DEFAULT))
                 : hdf5_type(*type);
    }
    if (H5Tget_class(stored) != H5T_COMPOUND)
      throw input_error(
          fmt::format("{} is not of a compound type, as {} needs", subject, wanted.name));
    hdf5_handle compound = H5Tcreate(H5T_COMPOUND, 1);
    std::size_t size = 0;
    for (const field& member : wanted.fields) {
      const int index = H5Tget_member_index(stored, member.name.c_str());
      if (index < 0)
        throw input_error(
            fmt::format("{} has no member '{}', which {} has", subject, member.name, wanted.name));
      const hdf5_handle read_as =
          member_type(H5Tget_member_type(stored, index), member, size, found,
                      path.empty() ? member.name : path + "." + member.name);
      H5Tset_size(compound, size + H5Tget_size(read_as));
      H5Tinsert(compound, member.name.c_str(), size, read_as);
      size += H5Tget_size(read_as);
    }
    return compound;
  }

  hdf5_handle member_type(hdf5_handle stored, const field& member, std::size_t offset,
                          std::vector<leaf>& found, const std::string& path) const {
    std::vector<hsize_t> dimensions;
    if (H5Tget_class(stored) == H5T_ARRAY) {
      dimensions.resize(H5Tget_array_ndims(stored));
      H5Tget_array_dims2(stored, dimensions.data());
      stored = H5Tget_super(stored);
    }
    const int64_t count = volume({dimensions.begin(), dimensions.end()});
    const int64_t entries = volume({member.extents.begin(), member.extents.end()});
    const bool has_fourth_lane = member.of.lanes == 3 && count == entries * 4;
    if (count != entries * member.of.lanes && !has_fourth_lane) {
      throw input_error(fmt::format("the member '{}' of {} has {} values, and the struct's has {}",
                                    path, title, count, entries * member.of.lanes));
    }
    std::vector<leaf> inner;
    hdf5_handle item = item_type(stored, member.of, inner, path);
    for (int64_t i = 0; i < count; ++i) {
      if (has_fourth_lane && i % 4 == 3) continue;
      for (const leaf& part : inner)
        found.push_back({part.type, offset + i * H5Tget_size(item) + part.offset});
    }
    if (dimensions.empty()) return item;
    return H5Tarray_create2(item, static_cast<unsigned>(dimensions.size()), dimensions.data());
  }

  hdf5_handle file_;
  std::string name_;
  hdf5_handle data_;
  hdf5_handle space_;
  hdf5_handle memory_type_;
};

} // namespace

std::unique_ptr<dataset> open_hdf5_dataset(const std::string& path, const std::string& name,
                                           const type* element) {
  hdf5_handle file = open_file(path);
  if (H5Iget_type(hdf5_handle(H5Oopen(file, name.c_str(), H5P_DEFAULT))) != H5I_DATASET)
    return nullptr;
  return std::make_unique<hdf5_dataset>(std::move(file), name, path, element);
}

std::vector<std::string> list_hdf5_datasets(const std::string& path) {
  std::vector<std::string> names;
  H5Lvisit(
      open_file(path), H5_INDEX_NAME, H5_ITER_NATIVE,
      [](hid_t root, const char* name, const H5L_info_t*, void* list) -> herr_t {
        constexpr std::size_t most_listed = 200;
        auto& found = *static_cast<std::vector<std::string>*>(list);
        if (H5Iget_type(hdf5_handle(H5Oopen(root, name, H5P_DEFAULT))) == H5I_DATASET)
          found.emplace_back(name);
        return found.size() < most_listed ? 0 : 1;
      },
      &names);
  return names;
}

} // namespace dcl
