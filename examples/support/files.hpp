// Whole datasets of HDF5 files.
#pragma once

#include <string>

#include "examples/support/plain.hpp"

namespace plain {

extents dataset_shape(const std::string& path, const std::string& dataset);

/// The dataset must have the shape of `form`. Its numbers are converted.
void read_dataset(const std::string& path, const std::string& dataset, const layout& form,
                  void* to);

void create_empty_file(const std::string& path);

void add_dataset(const std::string& path, const std::string& dataset, const layout& form,
                 const void* from);

} // namespace plain
