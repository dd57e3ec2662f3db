#include "runtime/files/io/hdf5.hpp"

#include "runtime/files/io/hdf5_lifetime.hpp"

namespace dcl::io {
namespace {

std::vector<hsize_t> unsigned_copy(const shape& values) { return {values.begin(), values.end()}; }

/// IEEE binary16, laid out as h5py writes it.
hdf5_handle half_type() {
  hdf5_handle half = H5Tcopy(H5T_IEEE_F32LE);
  H5Tset_fields(half, 15, 10, 5, 0, 10);
  H5Tset_size(half, 2);
  H5Tset_ebias(half, 15);
  return half;
}

hdf5_handle member_type(const field& member) {
  std::vector<hsize_t> extents(member.extents.begin(), member.extents.end());
  hdf5_handle item = hdf5_item_type(member.of);
  // An array of OpenCL's float3 has a gap after each, which only a fourth lane can stand for.
  if (member.of.lanes > 1)
    extents.push_back(extents.empty() ? member.of.lanes : member.of.bytes / H5Tget_size(item));
  if (extents.empty()) return item;
  return H5Tarray_create2(item, static_cast<unsigned>(extents.size()), extents.data());
}

std::string last_reason;

/// Any later call clears HDF5's stack of errors, even closing a handle, so it is read at once.
herr_t note_reason(hid_t stack, void* /*unused*/) {
  return H5Ewalk2(
      stack, H5E_WALK_DOWNWARD,
      [](unsigned, const H5E_error2_t* error, void*) -> herr_t {
        if (error->desc != nullptr && *error->desc != '\0') last_reason = error->desc;
        return 0;
      },
      nullptr);
}

} // namespace

void start_hdf5_before_mpi() {
  H5dont_atexit();
  H5open();
}

std::string hdf5_reason() {
  std::string reason = last_reason;
  // The system's words are all that matters of a failed system call.
  const std::string marker = "error message = '";
  const std::size_t start = reason.find(marker);
  if (start == std::string::npos) return reason;
  reason.erase(0, start + marker.size());
  return reason.substr(0, reason.find('\''));
}

hdf5_handle file_access() {
  H5Eset_auto2(H5E_DEFAULT, note_reason, nullptr);
  hdf5_handle access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  return access;
}

hdf5_handle hdf5_type(scalar type) {
  switch (type) {
    case scalar::i8: return H5Tcopy(H5T_NATIVE_INT8);
    case scalar::u8: return H5Tcopy(H5T_NATIVE_UINT8);
    case scalar::i16: return H5Tcopy(H5T_NATIVE_INT16);
    case scalar::u16: return H5Tcopy(H5T_NATIVE_UINT16);
    case scalar::i32: return H5Tcopy(H5T_NATIVE_INT32);
    case scalar::u32: return H5Tcopy(H5T_NATIVE_UINT32);
    case scalar::i64: return H5Tcopy(H5T_NATIVE_INT64);
    case scalar::u64: return H5Tcopy(H5T_NATIVE_UINT64);
    case scalar::f16: return half_type();
    case scalar::f32: return H5Tcopy(H5T_NATIVE_FLOAT);
    case scalar::f64: break;
  }
  return H5Tcopy(H5T_NATIVE_DOUBLE);
}

hdf5_handle hdf5_item_type(const type& element) {
  if (element.fields.empty()) return hdf5_type(element.component);
  hdf5_handle compound = H5Tcreate(H5T_COMPOUND, element.bytes);
  for (const field& member : element.fields)
    H5Tinsert(compound, member.name.c_str(), member.offset, member_type(member));
  return compound;
}

hdf5_handle simple_space(const shape& extents) {
  if (extents.empty()) return H5Screate(H5S_SCALAR);
  return H5Screate_simple(static_cast<int>(extents.size()), unsigned_copy(extents).data(), nullptr);
}

shape extents_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

hdf5_handle select(hid_t file_space, const box& part) {
  if (!part.start.empty()) {
    H5Sselect_hyperslab(file_space, H5S_SELECT_SET, unsigned_copy(part.start).data(), nullptr,
                        unsigned_copy(part.extents).data(), nullptr);
  }
  return simple_space(part.extents);
}

} // namespace dcl::io
