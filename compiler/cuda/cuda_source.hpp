// The stages that a .cu or .ptx file goes through, in order.
#pragma once

#include "compiler/cuda/unit.hpp"
#include "compiler/edits/kernel_source.hpp"

namespace dcl::cuda {

/// As `read_kernel_source`.
std::optional<kernel_source> read_source(const source_request& request,
                                         const std::filesystem::path& spec_directory,
                                         const setup& tools,
                                         std::vector<std::filesystem::path>& files_read,
                                         diagnostics& found);

/// The error in full, with its line and a caret. It must have a file.
std::string worded(const located_error& error, const std::filesystem::path& directory);

} // namespace dcl::cuda
