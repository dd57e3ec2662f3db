// A counter's owner holds a lock on its page's file, which the system drops however the owner ends.
#include "runtime/platform/cuda_driver/counters.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <condition_variable>
#include <cstring>
#include <set>
#include <thread>

namespace dcl::cuda_driver {
namespace {

struct counter_name {
  std::int64_t process;
  std::int64_t file;
  /// Tells the file from that of a process with the same id in another container.
  std::uint64_t inode;
  std::array<std::byte, 72> unused;
};

std::mutex own_files_lock;
std::set<int> own_files;

int succeeded(int result) {
  if (result < 0)
    throw run_error(fmt::format("host memory cannot be shared: {}", std::strerror(errno)));
  return result;
}

struct page_file : backend::handle {
  explicit page_file(int opened) : number(succeeded(opened)) {}
  ~page_file() override { close(number); }

  [[nodiscard]] std::uint64_t inode() const {
    struct stat found {};
    succeeded(fstat(number, &found));
    return found.st_ino;
  }

  const int number;
};

class counter_page : public pinned_counter {
protected:
  counter_page(const context& in, int opened) : file(opened), in_(in) {}
  ~counter_page() override {
    if (value == nullptr) return;
    const driver_api& api = in_.enter();
    api.synchronize_context();
    api.unpin(value);
    munmap(value, bytes);
  }

  void map() {
    void* page = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number, 0);
    succeeded(page == MAP_FAILED ? -1 : 0);
    value = static_cast<std::atomic<std::uint64_t>*>(page);
    const driver_api& api = in_.enter();
    check(api.pin(page, bytes, context::portable_and_mapped), "pinning a counter");
    check(api.address_of_pinned(&on_device, page, 0), "pinning a counter");
  }

  const std::size_t bytes = sysconf(_SC_PAGESIZE);
  const page_file file;

private:
  context in_;
};

class own_counter final : public counter_page {
public:
  explicit own_counter(const context& in) : counter_page(in, memfd_create("dcl", MFD_CLOEXEC)) {
    succeeded(ftruncate(file.number, static_cast<off_t>(bytes)));
    succeeded(flock(file.number, LOCK_EX));
    map();
    const std::lock_guard lock(own_files_lock);
    own_files.insert(file.number);
  }
  ~own_counter() override {
    const std::lock_guard lock(own_files_lock);
    own_files.erase(file.number);
  }

  [[nodiscard]] counter_name name() const { return {getpid(), file.number, file.inode(), {}}; }
};

class opened_counter final : public counter_page {
public:
  opened_counter(const context& in, const counter_name& name)
      : counter_page(in, open(fmt::format("/proc/{}/fd/{}", name.process, name.file).c_str(),
                              O_RDWR | O_CLOEXEC)) {
    if (file.inode() != name.inode) throw run_error("the ranks of a node cannot see one another");
    map();
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch_owner(stop); });
  }

private:
  /// The rank's own thread may be inside the driver, behind a wait for this counter.
  void watch_owner(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds period(200);
    constexpr std::uint64_t beyond_any = std::uint64_t{1} << 62;
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
      if (flock(file.number, LOCK_SH | LOCK_NB) == 0) *value = beyond_any;
    }
  }

  std::jthread watcher_;
};

} // namespace

backend::shared<backend::counter> share_counter(const context& in) {
  auto made = std::make_unique<own_counter>(in);
  const auto name = std::bit_cast<backend::shared_name>(made->name());
  return {std::move(made), name};
}

std::unique_ptr<backend::counter> open_counter(const context& in,
                                               const backend::shared_name& name) {
  return std::make_unique<opened_counter>(in, std::bit_cast<counter_name>(name));
}

void abandon_own_counters() {
  const std::lock_guard lock(own_files_lock);
  for (const int file : own_files) flock(file, LOCK_UN);
}

} // namespace dcl::cuda_driver
