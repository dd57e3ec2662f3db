// The stages that take one kernel source from its file to the text that the driver gets.
#pragma once

#include <filesystem>

#include "compiler/base/plain_source.hpp"
#include "dsl/diagnostics.hpp"
#include "dsl/signatures.hpp"

namespace dcl::edits {

struct kernel_source {
  source_description description;
  dsl::source_signatures signatures;
  base::plain_source plain;
};

/// An error at a byte of a file's text, worded in full.
std::string error_in(const std::filesystem::path& path, std::string_view text, std::size_t offset,
                     const std::string& message);

/// For `source_description::files`.
std::uint32_t checksum_of(std::string text);

/// For OpenCL C. Gives nothing if it has reported an error. Adds to `files_read` in either case.
std::optional<kernel_source> read_kernel_source(const dsl::source_request& request,
                                                const std::filesystem::path& spec_directory,
                                                std::vector<std::filesystem::path>& files_read,
                                                dsl::diagnostics& found);

/// The same, for a text that is in no file. Its name is the request's path.
std::optional<kernel_source> read_kernel_text(const dsl::source_request& request,
                                              const std::string& text, dsl::diagnostics& found);

/// For the `plain` text and the driver's options of a source that was read without error.
kernel_source read_again(const std::string& name, const std::string& text,
                         const std::string& options);

/// For a source whose kernels get a buffer of more elements than an `int` can count.
kernel_source with_wide_indices(const source_description& described,
                                const base::plain_source& plain);

} // namespace dcl::edits
