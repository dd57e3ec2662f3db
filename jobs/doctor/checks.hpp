// What `dcl doctor` can tell only from a program that links MPI, HDF5 and OpenCL.
#pragma once

#include <filesystem>

#include "core/checkup.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::doctor {

/// The libraries, and the folder's kind of file system. It needs no launcher.
/// Returns whether jobs can write in the folder.
bool describe_libraries_and_folder(checkup& found, const std::filesystem::path& folder);
/// The devices of this process, and whether the node has a GPU that OpenCL does not show.
void check_devices(checkup& found);

/// Collective. Only the first rank speaks.
void check_allocation(checkup& found, comm::network& ranks, const std::filesystem::path& folder);

} // namespace dcl::doctor
