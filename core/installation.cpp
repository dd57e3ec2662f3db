#include "core/installation.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/errors.hpp"

namespace dcl {
namespace {

constexpr const char* tools_file = "share/dcl/tools.txt";

std::filesystem::path installation_folder() {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  std::error_code unreadable;
  for (auto folder = program; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (exists(folder / tools_file, unreadable)) return folder;
  }
  return program.parent_path().parent_path();
}

} // namespace

std::filesystem::path installed_part(const std::filesystem::path& relative) {
  std::filesystem::path part = installation_folder() / relative;
  if (!exists(part)) {
    throw run_error(fmt::format(
        "this installation of dcl lacks '{}'\nMove an installation whole, or link to its bin/dcl.",
        part.string()));
  }
  return part;
}

std::string recorded_tool(const std::string& name) {
  std::ifstream file(installed_part(tools_file));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ' ')) return line.substr(name.size() + 1);
  }
  return "";
}

} // namespace dcl
