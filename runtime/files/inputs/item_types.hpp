// The rules that match a stored type with a buffer's. HDF5's types describe the items of every
// binary format, so one set of rules covers byte orders, complex numbers and structs.
#pragma once

#include "runtime/files/inputs/dataset.hpp"
#include "runtime/files/io/hdf5.hpp"

namespace dcl::inputs {

/// Sets the dataset's `item`, and returns the type to read one as: the stored numbers, in the
/// host's byte order and in the order of the buffer's fields. Throws if they do not suit `wanted`.
io::hdf5_handle choose_item(dataset& values, hid_t stored, const type& wanted);

/// A pair of these, as h5py stores a complex number.
io::hdf5_handle complex_type(hid_t part);

} // namespace dcl::inputs
