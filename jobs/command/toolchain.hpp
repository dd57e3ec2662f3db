// Turns a plan into a program.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "jobs/command/processes.hpp"

namespace dcl {

/// A part of dcl, such as "lib/dcl", found from the running executable. A build tree has the layout
/// of an installation, which cmake/layout.cmake describes.
std::filesystem::path installed_part(const std::filesystem::path& relative);

class toolchain {
public:
  /// The compiler is the one in DCL_CXX, or else the one that built dcl.
  toolchain();

  /// `program` is replaced only on success. `host_files` are compiled and linked with the plan.
  void build(std::string_view plan, const std::filesystem::path& program,
             const std::vector<std::string>& host_files = {}) const;

  /// Text that changes when the compiler, its options, a library or one of dcl's headers does.
  std::string identity() const;

private:
  command_line command(const std::filesystem::path& source,
                       const std::filesystem::path& output) const;

  std::filesystem::path compiler_;
  std::filesystem::path headers_;
  command_line link_line_;
};

} // namespace dcl
