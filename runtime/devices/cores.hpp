// The hardware threads that this process runs on.
#pragma once

#include <vector>

struct hwloc_topology;

namespace dcl {

class cores {
public:
  cores();
  cores(const cores&) = delete;
  cores& operator=(const cores&) = delete;
  ~cores();

  /// The operating system's numbers, in an order that keeps threads with a common cache together.
  [[nodiscard]] std::vector<int> allowed() const;
  /// Binds every thread of the process, a driver's too.
  void bind(const std::vector<int>& own) const;

private:
  hwloc_topology* topology_ = nullptr;
};

} // namespace dcl
