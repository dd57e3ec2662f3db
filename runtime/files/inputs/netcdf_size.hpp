// The size that a classic netCDF file should have. libnetcdf does not tell it, and reads the
// missing end of a file as zeros.
#pragma once

#include "runtime/files/inputs/stamped_file.hpp"

namespace dcl::inputs {

/// Where the last variable ends, by the header. Throws input_error if that is itself cut short.
double declared_netcdf_size(const stamped_file& file);

} // namespace dcl::inputs
