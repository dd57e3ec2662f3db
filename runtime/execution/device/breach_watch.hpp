// The watch on the promises that a device checks as it works: guards in kernels, and merges of
// stores. Commands only leave a record, and the host looks at that before a value can be seen.
#pragma once

#include <functional>

#include "core/guarded_kernels.hpp"
#include "runtime/execution/device/device_context.hpp"

namespace dcl::device {

class breach_watch {
public:
  /// Words the breach that one command has recorded.
  using wording = std::function<run_error(const breach_record&)>;

  explicit breach_watch(device_context& on) : device_(on) {}

  /// For a command that is about to be queued. Returns the tag that it must record.
  std::int64_t expect(wording words);
  [[nodiscard]] const backend::memory& record();

  [[nodiscard]] bool has_unchecked() const { return !expected_.empty(); }
  /// Throws run_error if a command has recorded a breach. It waits for the device, unless none
  /// could.
  void check();

private:
  device_context& device_;
  backend::memory_ptr record_;
  /// By tag, for the commands since the last check.
  std::vector<wording> expected_;
};

} // namespace dcl::device
