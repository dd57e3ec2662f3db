#include "jobs/command/toolchain.hpp"

#include <fmt/core.h>

#include <fstream>
#include <set>
#include <sstream>

#include "core/errors.hpp"
#include "jobs/command/files.hpp"

namespace dcl {
namespace fs = std::filesystem;
namespace {

/// dcl's own archives are named without a folder, and lie beside the file.
command_line read_link_line() {
  const fs::path path = installed_part("lib/dcl/link_line.txt");
  command_line words;
  std::ifstream file(path);
  for (std::string word; std::getline(file, word);) {
    words.push_back(word.starts_with("libdcl_") ? (path.parent_path() / word).string() : word);
  }
  return words;
}

} // namespace

fs::path installed_part(const fs::path& relative) {
  fs::path part = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
  if (!fs::exists(part)) {
    throw run_error(fmt::format(
        "this installation of dcl lacks '{}'\nMove an installation whole, or link to its bin/dcl.",
        part.string()));
  }
  return part;
}

toolchain::toolchain()
    : compiler_(find_tool("C++ compiler", "DCL_CXX", DCL_DEFAULT_CXX)),
      headers_(installed_part("include/dcl")),
      link_line_(read_link_line()) {}

command_line toolchain::command(const fs::path& source, const fs::path& output) const {
  const fs::path precompiled = headers_.parent_path().parent_path() / "lib/dcl-precompiled";
  command_line words{compiler_, "-I", precompiled, "-I", headers_.parent_path(),
                     source,    "-o", output};
  words.insert(words.end(), link_line_.begin(), link_line_.end());
  // Last, so that they win over a site's flags: a spec's arithmetic must round alike everywhere.
  std::istringstream flags(DCL_PLAN_FLAGS);
  for (std::string flag; flags >> flag;) words.push_back(flag);
  return words;
}

void toolchain::build(std::string_view plan, const fs::path& program,
                      const std::vector<std::string>& host_files) const {
  const pending_file output(program);
  const fs::path source = output.folder() / "plan.cpp";
  write_text(source, plan);
  command_line words = command(source, output.draft());
  if (!host_files.empty()) {
    command_line own{"-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"};
    std::istringstream folders(DCL_MPI_HEADERS);
    for (std::string folder; std::getline(folders, folder, ':');)
      own.insert(own.end(), {"-isystem", folder});
    for (const std::string& file : host_files) own.push_back(fs::absolute(file));
    words.insert(words.begin() + 1, own.begin(), own.end());
  }
  if (!run_to_end(words)) {
    if (!host_files.empty())
      throw input_error(fmt::format("'{}' could not build the host program", compiler_.string()));
    throw run_error(fmt::format("'{}' could not build the plan\n`dcl compile` shows its text.",
                                compiler_.string()));
  }
  output.publish();
}

std::string toolchain::identity() const {
  std::string text;
  std::set<fs::path> files(fs::recursive_directory_iterator(headers_), {});
  for (const std::string& word : command("", "")) {
    text += word + '\n';
    if (word.starts_with('/')) files.insert(word);
  }
  for (const fs::path& file : files) {
    if (!fs::is_regular_file(file)) continue;
    text += fmt::format("{} {}\n", fs::file_size(file),
                        fs::last_write_time(file).time_since_epoch().count());
  }
  return text;
}

} // namespace dcl
