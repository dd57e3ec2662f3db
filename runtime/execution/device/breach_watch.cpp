#include "runtime/execution/device/breach_watch.hpp"

namespace dcl::device {

std::int64_t breach_watch::expect(wording words) {
  // A long run with no output should not go on for long after a breach.
  constexpr std::size_t most_unchecked = 1024;
  if (expected_.size() == most_unchecked) check();
  expected_.push_back(std::move(words));
  return std::ssize(expected_) - 1;
}

const backend::memory& breach_watch::record() {
  const breach_record clean;
  if (!record_) record_ = device_.allocate(sizeof clean, &clean);
  return *record_;
}

void breach_watch::check() {
  if (expected_.empty()) return;
  breach_record found;
  device_.finish();
  device_.read(std::as_writable_bytes(std::span(&found, 1)), record());
  if (found.is_set != 0) throw expected_.at(found.tag)(found);
  expected_.clear();
}

} // namespace dcl::device
