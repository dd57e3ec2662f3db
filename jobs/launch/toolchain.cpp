#include "jobs/launch/toolchain.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "core/errors.hpp"

namespace dcl::launch {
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

bool is_library(const std::string& word) {
  return word.starts_with('/') && fs::is_regular_file(word);
}

std::string bytes_in(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

std::string stamp_of(const fs::path& file) {
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

} // namespace

toolchain::toolchain()
    : compiler_(find_tool("C++ compiler", "DCL_CXX", recorded_tool("compiler"))),
      headers_(installed_part("include/dcl")),
      link_line_(read_link_line()) {}

command_line toolchain::command(const command_line& arguments, bool links) const {
  const fs::path precompiled = headers_.parent_path().parent_path() / "lib/dcl-precompiled";
  command_line words{compiler_, "-I", precompiled, "-I", headers_.parent_path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  for (const std::string& word : link_line_) {
    if (links || !is_library(word)) words.push_back(word);
  }
  // Last, so that they win over a site's flags: a spec's arithmetic must round alike everywhere.
  std::istringstream flags(DCL_PLAN_FLAGS);
  for (std::string flag; flags >> flag;) words.push_back(flag);
  return words;
}

std::string toolchain::compile(std::string_view plan, const fs::path& scratch) const {
  write_text(scratch / "plan.cpp", plan);
  // Without -w, Clang would warn of each flag that only linking uses.
  if (!run_to_end(command({"-w", "-c", scratch / "plan.cpp", "-o", scratch / "plan.o"}, false))) {
    throw run_error(fmt::format("'{}' could not build the plan\n`dcl compile` shows its text.",
                                compiler_.string()));
  }
  return bytes_in(scratch / "plan.o");
}

void toolchain::link(std::string_view object, const pending_file& program,
                     const std::vector<std::string>& host_files) const {
  write_text(program.folder() / "plan.o", object);
  command_line words;
  if (!host_files.empty()) {
    words.insert(words.end(), {"-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"});
    std::istringstream folders(recorded_tool("mpi-headers"));
    for (std::string folder; std::getline(folders, folder, ':');)
      words.insert(words.end(), {"-isystem", folder});
    for (const std::string& file : host_files) words.push_back(fs::absolute(file));
  }
  words.insert(words.end(), {program.folder() / "plan.o", "-o", program.draft()});
  if (run_to_end(command(words, true))) return;
  if (!host_files.empty())
    throw input_error(fmt::format("'{}' could not build the host program", compiler_.string()));
  throw run_error(fmt::format("'{}' could not link the plan", compiler_.string()));
}

std::string toolchain::compiler_identity() const {
  std::string text = stamp_of(compiler_);
  for (const std::string& word : command({}, false)) text += word + '\n';
  for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(headers_), {})) {
    if (fs::is_regular_file(file)) text += bytes_in(file);
  }
  return text;
}

std::string toolchain::libraries_identity() const {
  std::string text;
  for (const std::string& word : link_line_)
    text += is_library(word) ? stamp_of(word) : word + '\n';
  return text;
}

} // namespace dcl::launch
