#include "runtime/files/io/job_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <fstream>
#include <random>
#include <utility>

#include "core/errors.hpp"
#include "core/node_name.hpp"
#include "runtime/files/io/unfinished_files.hpp"

namespace dcl::io {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeat = 1s;
/// The ranks of a launcher that has been killed take over a second to notice.
constexpr auto time_to_die = 1500ms;
constexpr auto silence_of_the_dead = 6s;
/// An NFS server keeps a dead node's locks for its lease, which is usually 90 s.
constexpr auto longest_lease = 120s;

/// Each call opens the file anew, which is what makes NFS fetch another node's writes.
std::string record_in(const std::filesystem::path& path) {
  std::string record;
  std::getline(std::ifstream(path), record, '\0');
  return record;
}

/// Whether the open file still has this name. Its last holder may have removed it.
bool has_name(int descriptor, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

} // namespace

job_lock::job_lock(std::filesystem::path path, std::string refusal)
    : path_(std::move(path)),
      refusal_(std::move(refusal)),
      holder_(fmt::format("{} {} {:08x}\n", node_name(), getpid(), std::random_device()())) {
  acquire();
  add_unfinished_file(path_);
  // A full disk costs only the heartbeat. The job reports it when it writes what matters.
  std::ofstream(path_) << holder_;
  heart_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock held(unshared);
    std::condition_variable_any stopping;
    for (std::int64_t count = 1;
         !stopping.wait_for(held, stop, heartbeat, [&] { return stop.stop_requested(); }); ++count)
      beat(count);
  });
}

job_lock::~job_lock() {
  heart_ = {};
  if (forget_unfinished_file(path_) && !is_taken_over()) unlink(path_.c_str());
  close(locked_);
}

void job_lock::acquire() {
  const auto began = std::chrono::steady_clock::now();
  auto last_beat = began;
  std::string seen = record_in(path_);
  for (;; std::this_thread::sleep_for(50ms)) {
    locked_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (locked_ < 0) refuse(fmt::format("{}: {}", path_.string(), std::strerror(errno)));
    // Unlike F_SETLK's, this lock outlives the closing of the file's other descriptors.
    struct flock whole {};
    whole.l_type = F_WRLCK;
    const bool has_lock = fcntl(locked_, F_OFD_SETLK, &whole) == 0;
    const bool is_held = !has_lock && (errno == EAGAIN || errno == EACCES);

    const std::string record = record_in(path_);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(seen, record) != record) last_beat = now;
    const std::string node = record.empty() ? node_name() : record.substr(0, record.find(' '));
    const bool is_here = node == node_name();
    const bool is_free = !is_held && (record.empty() || (has_lock && is_here) ||
                                      now > last_beat + silence_of_the_dead);
    if (is_free && has_name(locked_, path_)) return;
    close(locked_);

    if ((is_held && is_here ? now : last_beat) > began + time_to_die) {
      refuse(
          fmt::format("another job that is still running, on {}, uses it\n"
                      "Wait for that job, or choose another name.",
                      node));
    }
    if (now > began + longest_lease) {
      refuse(
          fmt::format("a job on {} has locked it, and gives no sign of life\n"
                      "If that job is not merely suspended, remove {}.",
                      node, path_.string()));
    }
  }
}

void job_lock::refuse(const std::string& why) const {
  throw input_error(fmt::format("{}: {}", refusal_, why));
}

bool job_lock::is_taken_over() const {
  const std::string record = record_in(path_);
  return !record.empty() && !record.starts_with(holder_);
}

void job_lock::beat(std::int64_t count) const {
  if (is_taken_over()) {
    forget_unfinished_file(path_);
    return;
  }
  // This mode neither makes the file nor empties it.
  std::fstream(path_, std::ios::in | std::ios::out) << holder_ << count << '\n';
}

void job_lock::check() const {
  if (!is_taken_over()) return;
  forget_unfinished_file(path_);
  throw run_error(fmt::format("{}: another job has taken it over", refusal_));
}

} // namespace dcl::io
