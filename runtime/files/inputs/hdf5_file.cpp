// HDF5 as other programs write it, netCDF-4 and MATLAB's -v7.3 among them.
#include <fmt/format.h>

#include "core/errors.hpp"
#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/hdf5_links.hpp"
#include "runtime/files/inputs/item_types.hpp"

namespace dcl::inputs {
namespace {

std::optional<attribute_value> attribute_of(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return std::nullopt;
  const io::hdf5_handle attribute = H5Aopen(object, name, H5P_DEFAULT);
  const io::hdf5_handle stored = H5Aget_type(attribute);
  const hssize_t count = H5Sget_simple_extent_npoints(io::hdf5_handle(H5Aget_space(attribute)));
  const H5T_class_t kind = H5Tget_class(stored);
  attribute_value found;
  if (kind != H5T_STRING) {
    found.is_integral = kind == H5T_INTEGER;
    found.numbers.resize(std::max<hssize_t>(count, 0));
    if (H5Aread(attribute, H5T_NATIVE_DOUBLE, found.numbers.data()) < 0) found.numbers.clear();
  } else if (count == 1 && H5Tis_variable_str(stored) > 0) {
    char* text = nullptr;
    if (H5Aread(attribute, stored, &text) >= 0 && text != nullptr) found.text = text;
    H5free_memory(text);
  } else if (count == 1) {
    std::vector<char> text(H5Tget_size(stored) + 1);
    if (H5Aread(attribute, stored, text.data()) >= 0) found.text = text.data();
  }
  return found;
}

bool is_netcdf_dimension(hid_t data) {
  const std::optional<attribute_value> label = attribute_of(data, "NAME");
  return label && label->text.starts_with("This is a netCDF dimension but not a netCDF variable");
}

class hdf5_dataset final : public dataset {
public:
  hdf5_dataset(hid_t file, std::string name, std::string full_name, const stamped_file& input,
               const type& element)
      : file_(file), name_(std::move(name)) {
    title = std::move(full_name);
    open();
    const auto has = [&](const char* attribute) { return H5Aexists(data_, attribute) > 0; };
    if (is_netcdf_dimension(data_))
      refuse("it is a netCDF dimension, which has a length and no values");
    if (has("MATLAB_empty")) refuse("it is an empty MATLAB array, which stands in for a value");
    if (has("MATLAB_object_decode")) refuse("it is a MATLAB object, and not numbers");
    linked = files_behind(data_, title, input);
    space_ = H5Dget_space(data_);
    if (H5Sget_simple_extent_type(space_) == H5S_NULL)
      refuse("it is a placeholder, with no shape and no values");
    extents = extents_of(space_);
    if (has("MATLAB_class")) order = index_order::matlab;
    read_as_ = choose_item(*this, io::hdf5_handle(H5Dget_type(data_)), element);
    if (element.fields.empty()) {
      apply_attributes(
          *this, [this](const char* attribute) { return attribute_of(data_, attribute); },
          has("DIMENSION_LIST") || has("_Netcdf4Dimid") || has("_Netcdf4Coordinates"));
    }
    data_ = {};
  }

  void read(const hyperslab& part, std::byte* to) override {
    if (!data_.is_open()) open();
    const auto sizes = [](const shape& values) {
      return std::vector<hsize_t>(values.begin(), values.end());
    };
    if (!extents.empty()) {
      H5Sselect_hyperslab(space_, H5S_SELECT_SET, sizes(part.start).data(), sizes(part.step).data(),
                          sizes(part.extents).data(), nullptr);
    }
    // A memory space of the selection's shape lets HDF5 map chunks as wholes.
    if (H5Dread(data_, read_as_, io::simple_space(part.extents), space_, H5P_DEFAULT, to) < 0)
      refuse(io::hdf5_reason());
  }

  void rest() override { data_ = {}; }

private:
  void open() {
    // Portions cut through chunks, and a chunk that has left the cache is decompressed again.
    const io::hdf5_handle access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 65521, std::size_t{1} << 29, 1);
    data_ = H5Dopen2(file_, name_.c_str(), access);
    if (!data_.is_open()) refuse(io::hdf5_reason());
  }

  hid_t file_;
  std::string name_;
  io::hdf5_handle data_;
  io::hdf5_handle space_;
  io::hdf5_handle read_as_;
};

class hdf5_file final : public input_file {
public:
  explicit hdf5_file(stamped_file opened)
      : input_file(std::move(opened)),
        root_(H5Fopen(file.path().c_str(), H5F_ACC_RDONLY, io::file_access())) {
    if (!root_.is_open()) file.refuse(io::hdf5_reason());
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> names;
    H5Lvisit(
        root_, H5_INDEX_NAME, H5_ITER_NATIVE,
        [](hid_t root, const char* name, const H5L_info_t*, void* list) -> herr_t {
          constexpr std::size_t most_listed = 200;
          auto& found = *static_cast<std::vector<std::string>*>(list);
          const io::hdf5_handle object = H5Oopen(root, name, H5P_DEFAULT);
          if (H5Iget_type(object) == H5I_DATASET && !is_netcdf_dimension(object))
            found.emplace_back(name);
          return found.size() < most_listed ? 0 : 1;
        },
        &names);
    return names;
  }

  [[nodiscard]] bool has(const std::string& name) const override {
    const io::hdf5_handle found = object(name);
    return found.is_open() ? H5Iget_type(found) == H5I_DATASET
                           : !broken_link_in(root_, name).empty();
  }

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& name,
                                              const type& element) const override {
    const io::hdf5_handle found = object(name);
    const std::string title = title_of("dataset", name);
    if (!found.is_open())
      throw input_error(fmt::format("cannot read {}: {}", title, broken_link_in(root_, name)));
    // netCDF-4 renames a variable that has a dimension's name and is not its coordinates.
    const std::string renamed = std::string(name).insert(name.rfind('/') + 1, "_nc4_non_coord_");
    const bool is_renamed = object(renamed).is_open();
    return std::make_unique<hdf5_dataset>(root_, is_renamed ? renamed : name, title, file, element);
  }

  [[nodiscard]] std::string why_missing(const std::string& name) const override {
    const io::hdf5_handle found = object(name);
    if (!found.is_open()) return "";
    return fmt::format("In {}, it is {}.", file.path(),
                       H5Aexists(found, "MATLAB_sparse") > 0 ? "a sparse matrix. Save full(A)"
                       : H5Iget_type(found) == H5I_GROUP     ? "a group. Load a dataset in it"
                                                             : "a type");
  }

  [[nodiscard]] std::vector<std::string> linked_files() const override {
    const std::set<std::string> files = files_linked_from(file.path());
    return {files.begin(), files.end()};
  }

  [[nodiscard]] bool only_links_to(const std::string& name) const override {
    const io::hdf5_handle data = object(name);
    if (!data.is_open()) return false;
    const io::hdf5_handle creation = H5Dget_create_plist(data);
    return file_of(data) != file_of(root_) || H5Pget_layout(creation) == H5D_VIRTUAL ||
           H5Pget_external_count(creation) > 0;
  }

private:
  [[nodiscard]] io::hdf5_handle object(const std::string& name) const {
    return H5Oopen(root_, name.c_str(), H5P_DEFAULT);
  }

  io::hdf5_handle root_;
};

} // namespace

std::unique_ptr<input_file> open_hdf5(stamped_file file) {
  return std::make_unique<hdf5_file>(std::move(file));
}

} // namespace dcl::inputs
