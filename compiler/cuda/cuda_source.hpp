// The stages that a .cu or .ptx file goes through, in order.
#pragma once

#include "compiler/cuda/unit.hpp"
#include "compiler/edits/kernel_source.hpp"

namespace dcl::cuda {

/// As `read_kernel_source`.
std::optional<edits::kernel_source> read_source(const dsl::source_request& request,
                                                const std::filesystem::path& spec_directory,
                                                const setup& tools,
                                                std::vector<std::filesystem::path>& files_read,
                                                dsl::diagnostics& found);

/// The error in full, with its line and a caret. It must have a file.
std::string worded(const located_error& error, const std::filesystem::path& directory);

} // namespace dcl::cuda
