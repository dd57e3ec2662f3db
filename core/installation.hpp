// The paths of dcl's own files, found from the running program so that they can be moved.
#pragma once

#include <filesystem>

namespace dcl {

/// A part of dcl, such as "lib/dcl", in the nearest folder above the running executable that holds
/// dcl. A build tree has the layout of an installation, which cmake/layout.cmake describes.
std::filesystem::path installed_part(const std::filesystem::path& relative);

/// What CMake found when dcl was built: "compiler", "launcher" or "mpi-headers". It is kept as
/// text, which a package manager rewrites when it moves those tools.
std::string recorded_tool(const std::string& name);

} // namespace dcl
