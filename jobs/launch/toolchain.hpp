// The C++ compiler and the libraries that turn a plan into a program.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/installation.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/launch/processes.hpp"

namespace dcl::launch {

class toolchain {
public:
  /// The compiler is the one in DCL_CXX, or else the one that built dcl.
  toolchain();

  /// The bytes of the plan's object file, which is made in `scratch`.
  std::string compile(std::string_view plan, const std::filesystem::path& scratch) const;
  /// Writes the draft of `program`. `host_files` are compiled and linked with the plan's `object`.
  void link(std::string_view object, const pending_file& program,
            const std::vector<std::string>& host_files) const;

  /// Text that changes when the compiler, its options or one of dcl's headers does.
  std::string compiler_identity() const;
  /// Text that changes when a library does.
  std::string libraries_identity() const;

private:
  /// The compiler on `arguments`, with the site's flags and dcl's.
  command_line command(const command_line& arguments, bool links) const;

  std::filesystem::path compiler_;
  std::filesystem::path headers_;
  command_line link_line_;
};

} // namespace dcl::launch
