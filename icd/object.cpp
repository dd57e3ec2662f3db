#include "icd/object.hpp"

#include <deque>
#include <mutex>
#include <unordered_map>

namespace dcl::icd {
namespace {

/// The loader reads the table's address through any handle, so their memory is never freed. One is
/// used again only when this many others have been released since.
constexpr std::size_t handles_at_rest = 1 << 14;

struct registry {
  std::mutex mutex;
  std::unordered_map<const void*, std::weak_ptr<object>> by_handle;
  std::deque<const cl_icd_dispatch*> handles;
  std::deque<void*> resting;
};

/// It is never destroyed, as a host program may release objects while it exits.
registry& all() {
  static registry& only = *new registry;
  return only;
}

} // namespace

object::~object() {
  if (handle_ == nullptr) return;
  const std::lock_guard lock(all().mutex);
  all().by_handle.erase(handle_);
  all().resting.push_back(handle_);
}

void object::publish(const std::shared_ptr<object>& made) {
  registry& known = all();
  const std::lock_guard lock(known.mutex);
  if (known.resting.size() > handles_at_rest) {
    made->handle_ = known.resting.front();
    known.resting.pop_front();
  } else {
    made->handle_ = &known.handles.emplace_back(&dispatch_table());
  }
  known.by_handle[made->handle_] = made->retained_ = made;
  made->references_ = 1;
}

std::shared_ptr<object> object::behind(const void* handle) {
  const std::lock_guard lock(all().mutex);
  const auto found = all().by_handle.find(handle);
  return found != all().by_handle.end() ? found->second.lock() : nullptr;
}

void object::retain(const std::shared_ptr<object>& kept) {
  const std::lock_guard lock(all().mutex);
  ++kept->references_;
  kept->retained_ = kept;
}

// The caller holds a pointer, so nothing is destroyed under the lock.
bool object::release() {
  const std::lock_guard lock(all().mutex);
  if (references_ == 0) return false;
  if (--references_ == 0) retained_.reset();
  return true;
}

cl_uint object::references() const {
  const std::lock_guard lock(all().mutex);
  return references_;
}

} // namespace dcl::icd
