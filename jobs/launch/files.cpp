#include "jobs/launch/files.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <fstream>

#include "core/errors.hpp"

namespace dcl::launch {
namespace fs = std::filesystem;
namespace {

std::string cannot_write(const fs::path& path, std::string_view reason) {
  return fmt::format("cannot write '{}': {}", path.string(), reason);
}

std::string escaped_for_make(const fs::path& path) {
  const std::string plain = fs::absolute(path).string();
  std::string escaped;
  for (const char letter : plain) {
    if (letter == ' ' || letter == '#') escaped += '\\';
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

} // namespace

pending_file::pending_file(const fs::path& destination) {
  // A symbolic link stays, and the file behind it is replaced.
  std::error_code fault;
  destination_ = fs::weakly_canonical(destination, fault);
  if (fault) throw input_error(cannot_write(destination, fault.message()));
  if (!destination.has_filename() ||
      (fs::exists(destination_) && !fs::is_regular_file(destination_))) {
    throw input_error(cannot_write(destination, "it is not an ordinary file"));
  }
  std::string folder = destination_.parent_path() / ".dcl-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw input_error(cannot_write(destination, std::strerror(errno)));
  }
  folder_ = fs::absolute(folder);
}

pending_file::~pending_file() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void pending_file::publish() const {
  std::error_code fault;
  fs::rename(draft(), destination_, fault);
  if (fault) throw run_error(cannot_write(destination_, fault.message()));
}

void write_text(const fs::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw run_error(cannot_write(path, std::strerror(errno)));
}

void publish_text(const fs::path& path, std::string_view text) {
  std::error_code not_there;
  if (fs::is_other(path, not_there)) return write_text(path, text);
  const pending_file file(path);
  write_text(file.draft(), text);
  file.publish();
}

void print_text(std::string_view text, std::string_view what) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw run_error(fmt::format("cannot write {}: {}", what, std::strerror(errno)));
  }
}

void refuse_to_replace(const fs::path& output, const std::vector<fs::path>& inputs,
                       const std::string& what) {
  for (const fs::path& input : inputs) {
    std::error_code not_there;
    if (fs::equivalent(output, input, not_there)) {
      throw input_error(cannot_write(output, "it is " + what));
    }
  }
}

std::string dependency_rule(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::string rule = escaped_for_make(output) + ":";
  for (const fs::path& input : inputs) rule += " \\\n  " + escaped_for_make(input);
  return rule + "\n";
}

} // namespace dcl::launch
