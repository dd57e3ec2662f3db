// The filters that an HDF5 dataset is compressed with: HDF5's own, its plugins, and h5py's lzf.
#pragma once

#include "runtime/files/inputs/stamped_file.hpp"
#include "runtime/files/io/hdf5.hpp"

namespace dcl::inputs {

/// Makes ready those that a dataset's creation properties name. Throws input_error for one that
/// cannot be had. `title` names the dataset, and `input` is the file that led to it.
void prepare_filters(hid_t creation, const std::string& title, const stamped_file& input);

} // namespace dcl::inputs
