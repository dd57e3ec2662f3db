#include "icd/preparation.hpp"

#include <deque>

#include "icd/callback_thread.hpp"
#include "icd/cluster.hpp"

namespace dcl::icd {
namespace {

struct waiting_preparations {
  std::mutex mutex;
  std::deque<std::weak_ptr<preparation>> line;
  int free_cores = allowed_cores();

  void work_off() {
    std::unique_lock lock(mutex);
    while (!line.empty()) {
      const std::shared_ptr<preparation> next = line.front().lock();
      line.pop_front();
      lock.unlock();
      if (next) code_of([&] { next->result(); });
      lock.lock();
    }
    ++free_cores;
  }
};

} // namespace

const std::optional<to_compiler::prepared>& preparation::result() {
  std::call_once(asked_, [&] {
    result_ = cluster::get().compile(request_);
    request_.wanted = to_compiler::prepare::effort::none;
    if (!result_) result_ = cluster::get().compile(request_);
    request_ = {};
    is_done_ = true;
  });
  return result_;
}

void start_ahead(const std::shared_ptr<preparation>& wanted) {
  static auto* const waiting = new waiting_preparations;
  const std::lock_guard lock(waiting->mutex);
  waiting->line.push_back(wanted);
  if (waiting->free_cores == 0) return;
  --waiting->free_cores;
  start_quiet_thread([] { waiting->work_off(); });
}

} // namespace dcl::icd
