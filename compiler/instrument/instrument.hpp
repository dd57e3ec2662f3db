// Makes the kernels that `dcl verify` runs.
#pragma once

#include <filesystem>

#include "compiler/plain_source.hpp"
#include "dsl/diagnostics.hpp"

namespace dcl {

/// Sets each kernel's `instrumented`, or reports why it cannot. A kernel's `source` indexes both
/// lists, whose files are relative to `directory`.
void instrument_kernels(std::vector<kernel_description>& kernels,
                        const std::vector<source_description>& sources,
                        const std::vector<plain_source>& texts,
                        const std::filesystem::path& directory, diagnostics& found);

} // namespace dcl
