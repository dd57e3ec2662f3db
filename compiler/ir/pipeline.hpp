// The round trip of OpenCL C through LLVM and back, which `dcl translate` uses.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace dcl::ir {

/// The writer awaits each asynchronous copy at once, so only the sync point is left of a wait.
void replace_waits_with_barriers(llvm::Module& program);

/// Gives a program with the same types and kernels, which computes the same bits. `options` are
/// those of a spec's `source`; the driver's among them are still needed to build the result.
/// Throws input_error.
std::string round_trip_opencl(const std::filesystem::path& file, std::string_view options = {});

} // namespace dcl::ir
