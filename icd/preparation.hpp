// A request to the compiler to prepare a kernel, which may be under way while the host program goes
// on.
#pragma once

#include <atomic>
#include <mutex>

#include "icd/protocol/to_compiler.hpp"

namespace dcl::icd {

/// Any thread may use it.
class preparation {
public:
  explicit preparation(to_compiler::prepare request) : request_(std::move(request)) {}

  /// It waits for the answer, and asks itself if nobody has. Empty if the compiler has ended with
  /// none, even when asked for no analysis.
  const std::optional<to_compiler::prepared>& result();
  [[nodiscard]] bool is_done() const { return is_done_; }

private:
  to_compiler::prepare request_;
  std::once_flag asked_;
  std::atomic<bool> is_done_ = false;
  std::optional<to_compiler::prepared> result_;
};

/// Never waits. Each preparation is a process, so they start in turn, one for each core. One that
/// nobody holds by its turn is left out.
void start_ahead(const std::shared_ptr<preparation>& wanted);

} // namespace dcl::icd
