// The harness that runs Clang's front end, in this process, on OpenCL C 1.2 for a 64-bit device.
#pragma once

#include <functional>

#include "compiler/opencl_c/preprocess.hpp"

namespace clang {
class ASTContext;
class FrontendAction;
class FullSourceLoc;
} // namespace clang

namespace dcl::opencl_c {

/// The location is in a file or on the command line, never in a macro, and may be invalid.
using clang_error_handler = std::function<void(const clang::FullSourceLoc&, std::string)>;

/// Warnings are dropped: they are the business of the compiler that the kernel was written for.
void run_clang(clang::FrontendAction& action, const source_file& source,
               const std::filesystem::path& directory, const std::vector<std::string>& options,
               const clang_error_handler& on_error);

/// Parses preprocessed text. `use` is called even after an error, and must not throw.
void with_tree_of(const std::string& text, const std::vector<std::string>& language_options,
                  const std::function<void(clang::ASTContext&)>& use,
                  const clang_error_handler& on_error);

/// Clang's own headers, which declare OpenCL's types. An installation has a copy.
std::filesystem::path clang_headers();

} // namespace dcl::opencl_c
