// The stage that resolves a source's preprocessor, so that Clang and the driver see one program.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace dcl::opencl_c {

constexpr std::size_t most_source_bytes = std::size_t{16} << 20U;

struct source_file {
  /// Relative to the spec, unless the user gave an absolute path.
  std::string name;
  std::string text;
};

/// A byte of one of `preprocessed::files`.
struct origin {
  std::size_t file = 0;
  std::size_t offset = 0;
};

struct source_error {
  /// Empty for an error that is in no file, such as one in a -D option.
  std::optional<origin> where;
  std::string message;
};

struct preprocessed {
  struct token {
    /// In `text`.
    std::size_t offset = 0;
    origin from;
  };

  /// Tokens, `#pragma` and `#line`. Each token keeps the line that it had.
  std::string text;
  std::vector<token> tokens;
  /// The source first, then what it includes.
  std::vector<source_file> files;
  std::vector<source_error> errors;
};

/// `options` are -D, -U and -I. Relative paths start at `directory`.
preprocessed preprocess(const source_file& source, const std::filesystem::path& directory,
                        const std::vector<std::string>& options);

} // namespace dcl::opencl_c
