// Ownership of HDF5's handles, and its errors as text. One thread makes all HDF5 calls.
#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "dcl/plan/types.hpp"
#include "runtime/files/io/boxes.hpp"

namespace dcl::io {

class hdf5_handle {
public:
  hdf5_handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  hdf5_handle(hdf5_handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  hdf5_handle& operator=(hdf5_handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~hdf5_handle() {
    if (is_open()) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  [[nodiscard]] hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
  hid_t id_;
};

/// The root cause of the HDF5 call that just failed.
std::string hdf5_reason();

/// File access with no locking, which NFS and Lustre often refuse, and no errors printed.
hdf5_handle file_access();

hdf5_handle hdf5_type(scalar type);
/// What a dataset holds: a struct as a compound with the device's layout, and a vector's component.
hdf5_handle hdf5_item_type(const type& element);

hdf5_handle simple_space(const shape& extents);
shape extents_of(hid_t space);
/// Selects the box in the file's space, and returns a space for its packed data. The two have one
/// shape, which lets HDF5 map chunks as wholes.
hdf5_handle select(hid_t file_space, const box& part);

} // namespace dcl::io
