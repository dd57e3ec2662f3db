// A file holds its whole key, the text and a zero byte. So a clash of names, or a file that has
// been cut short, is only a miss.
#include "runtime/platform/opencl/node_store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "runtime/platform/opencl/opencl.hpp"

namespace dcl::opencl {

std::string stored_text(const std::string& key, const char* extension,
                        const std::function<std::string()>& compile) {
  const std::filesystem::path folder = kernel_cache_folder();
  if (folder.empty()) return compile();
  const std::filesystem::path file =
      folder / fmt::format("{:016x}.{}", std::hash<std::string>()(key), extension);
  const std::string head = key + '\0';
  std::ostringstream read;
  read << std::ifstream(file).rdbuf();
  if (const std::string found = read.str();
      found.size() > head.size() && found.starts_with(head) && found.back() == '\0')
    return found.substr(head.size(), found.size() - head.size() - 1);

  std::string text = compile();
  text.resize(std::min(text.size(), text.find('\0')));
  const std::filesystem::path draft = fmt::format("{}.{}", file.string(), gettid());
  std::error_code ignored;
  if (std::ofstream(draft) << head << text << '\0' << std::flush)
    std::filesystem::rename(draft, file, ignored);
  std::filesystem::remove(draft, ignored);
  return text;
}

} // namespace dcl::opencl
