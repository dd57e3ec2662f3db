#include "runtime/files/history_file/history_file.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "runtime/files/history_file/database.hpp"
#include "runtime/files/io/staged_file.hpp"

namespace dcl::history_file {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uintmax_t most_bytes = 1U << 28U;

/// If two writers do get in at once, one's news is lost, and the file is still whole.
class turn {
public:
  turn(fs::path folder, double seconds_to_wait) : folder_(std::move(folder)) {
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds_to_wait);
    for (std::error_code fault; !fs::create_directory(folder_, fault);
         std::this_thread::sleep_for(5ms)) {
      if (fault && fault != std::errc::file_exists) throw std::system_error(fault);
      if (std::chrono::steady_clock::now() > end)
        throw std::runtime_error(fmt::format("another job holds {}", folder_.string()));
      // A writer needs milliseconds, so one that is this slow has been killed.
      const fs::file_time_type taken = fs::last_write_time(folder_, fault);
      if (!fault && std::chrono::abs(fs::file_time_type::clock::now() - taken) > 60s)
        fs::remove(folder_, fault);
    }
  }
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;
  ~turn() {
    std::error_code is_gone;
    fs::remove(folder_, is_gone);
  }

private:
  fs::path folder_;
};

std::string with_news(const std::string& bytes, const timings::history& news) {
  history_database held(bytes);
  held.add(news);
  return held.bytes();
}

} // namespace

std::string history_file::contents() const {
  if (!fs::exists(path_)) return "";
  if (!fs::is_regular_file(path_) || fs::file_size(path_) > most_bytes)
    throw std::runtime_error("it is not a history of dcl's");
  const std::ifstream file(path_, std::ios::binary);
  if (!file) throw std::runtime_error(std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string history_file::read(const std::vector<std::string>& kernels,
                               timings::history& into) const try {
  into = history_database(contents()).about(kernels);
  return "";
} catch (const std::exception& fault) {
  return fmt::format("the history {} is not used: {}", path_.string(), fault.what());
}

std::string history_file::add(const timings::history& news, double seconds_to_wait) const try {
  const fs::path target = fs::weakly_canonical(fs::absolute(path_));
  fs::create_directories(target.parent_path());
  const turn own(target.string() + ".lock", seconds_to_wait);
  std::string bytes;
  try {
    bytes = with_news(contents(), news);
    // Damage may lie where only reading comes upon it.
    std::vector<std::string> kernels;
    for (const auto& [key, runs] : news.timings) {
      if (kernels.empty() || kernels.back() != key.kernel) kernels.push_back(key.kernel);
    }
    std::ignore = history_database(bytes).about(kernels);
  } catch (const history_database::damaged&) {
    fs::rename(target, target.string() + ".damaged");
    bytes = with_news("", news);
  }
  io::staged_file(target, "the history", {}).publish(bytes);
  return "";
} catch (const std::exception& fault) {
  return fmt::format("nothing is added to the history {}: {}", path_.string(), fault.what());
}

} // namespace dcl::history_file
