// The pass that makes the kernels that `dcl verify` runs.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "compiler/accesses/source_ir.hpp"
#include "dsl/diagnostics.hpp"

namespace dcl::instrument {

/// Takes a kernel's index, and gives clauses by the name of their pointer.
using corrector = std::function<std::map<std::string, std::string>(std::size_t)>;

/// Sets each kernel's `instrumented`, or reports why it cannot. A kernel's `source` indexes both
/// lists, whose files are relative to `directory`.
void instrument_kernels(std::vector<kernel_description>& kernels,
                        const std::vector<source_description>& sources,
                        const std::vector<accesses::source_ir>& texts,
                        const std::filesystem::path& directory, const corrector& corrections_for,
                        dsl::diagnostics& found);

} // namespace dcl::instrument
