// The XDMF file that describes an output's grids to ParaView and VisIt.
#pragma once

#include "runtime/files/output/stored_dataset.hpp"

namespace dcl::output {

/// Writes NAME.xdmf for NAME.h5, if any dataset is a grid of two or three dimensions. An earlier
/// one is replaced or removed only if dcl wrote it. The output is whole by now, so a failure here
/// is a warning.
void write_xdmf_beside(const std::string& output_path, const stored_datasets& datasets,
                       const std::vector<std::string>& kept, std::string_view draft_prefix);

} // namespace dcl::output
