// The input formats, and how a file is known to be in one. Its contents decide, and not its name.
#pragma once

#include "runtime/files/inputs/dataset.hpp"

namespace dcl::inputs {

/// `name` is the NAME of `--input NAME=FILE`, or "" for a file that must name its own datasets. A
/// file in no known format is taken for raw elements, whose number says nothing of a buffer's size.
std::unique_ptr<input_file> open_input(stamped_file file, const std::string& name);

/// Each of these throws input_error if the file is damaged.
std::unique_ptr<input_file> open_hdf5(stamped_file file);
std::unique_ptr<input_file> open_netcdf(stamped_file file);
std::unique_ptr<input_file> open_mat(stamped_file file);
std::unique_ptr<input_file> open_npy(stamped_file file);
std::unique_ptr<input_file> open_npz(stamped_file file);
std::unique_ptr<input_file> open_table(stamped_file file);
/// `hint` is for messages about its size.
std::unique_ptr<input_file> open_raw(stamped_file file, bool gives_size, std::string hint);

} // namespace dcl::inputs
