// The ways in which an HDF5 file leads to others: external links, the sources of virtual datasets,
// and external storage. HDF5 reads a missing source as fill values, and short storage as zeros.
#pragma once

#include <set>

#include "runtime/files/inputs/dataset.hpp"
#include "runtime/files/io/hdf5.hpp"

namespace dcl::inputs {

/// The file that holds an open object, by the name that it was opened with.
std::string file_of(hid_t object);

/// The canonical path of every file that this one leads to, through any number of others.
std::set<std::string> files_linked_from(const std::string& path);

/// The other files that hold a dataset's values, with no stamps. It makes their filters ready, and
/// throws input_error if any value cannot be read. `title` names the dataset, and `input` is the
/// file that led to it.
std::vector<linked_file> files_behind(hid_t data, const std::string& title,
                                      const stamped_file& input);

/// Of a name that cannot be opened, what is wrong with its path. Empty if nothing has that name.
std::string broken_link_in(hid_t file, const std::string& name);

} // namespace dcl::inputs
