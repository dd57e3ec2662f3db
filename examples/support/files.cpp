#include "examples/support/files.hpp"

#include <hdf5.h>

#include <stdexcept>

namespace plain {
namespace {

class handle {
public:
  handle(hid_t id, const std::string& action) : id_(id) {
    if (id < 0) throw std::runtime_error("cannot " + action);
  }
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

private:
  hid_t id_;
};

void silence_hdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

handle open_file(const std::string& path, unsigned mode) {
  silence_hdf5();
  return {H5Fopen(path.c_str(), mode, H5P_DEFAULT), "open '" + path + "'"};
}

handle open_dataset(const std::string& path, const std::string& dataset) {
  return {H5Dopen2(open_file(path, H5F_ACC_RDONLY), dataset.c_str(), H5P_DEFAULT),
          "find the dataset '" + dataset + "' in '" + path + "'"};
}

hid_t scalar_type(const layout& form) {
  if (form.is_real) return form.scalar_bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  switch (form.scalar_bytes) {
    case 1: return form.is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2: return form.is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4: return form.is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default: return form.is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

} // namespace

extents dataset_shape(const std::string& path, const std::string& dataset) {
  const handle space(H5Dget_space(open_dataset(path, dataset)), "read a shape");
  std::vector<hsize_t> shape(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, shape.data(), nullptr);
  return {shape.begin(), shape.end()};
}

void read_dataset(const std::string& path, const std::string& dataset, const layout& form,
                  void* to) {
  if (dataset_shape(path, dataset) != form.shape) {
    throw std::runtime_error("the dataset '" + dataset + "' does not have the buffer's shape");
  }
  const handle opened = open_dataset(path, dataset);
  if (H5Dread(opened, scalar_type(form), H5S_ALL, H5S_ALL, H5P_DEFAULT, to) < 0) {
    throw std::runtime_error("cannot read the dataset '" + dataset + "'");
  }
}

void create_empty_file(const std::string& path) {
  silence_hdf5();
  const handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
                    "create '" + path + "'");
}

void add_dataset(const std::string& path, const std::string& dataset, const layout& form,
                 const void* from) {
  const handle file = open_file(path, H5F_ACC_RDWR);
  const std::vector<hsize_t> shape(form.shape.begin(), form.shape.end());
  const handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                     "describe a shape");
  const handle made(H5Dcreate2(file, dataset.c_str(), scalar_type(form), space, H5P_DEFAULT,
                               H5P_DEFAULT, H5P_DEFAULT),
                    "create the dataset '" + dataset + "'");
  if (H5Dwrite(made, scalar_type(form), H5S_ALL, H5S_ALL, H5P_DEFAULT, from) < 0) {
    throw std::runtime_error("cannot write the dataset '" + dataset + "'");
  }
}

} // namespace plain
