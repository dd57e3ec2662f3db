// The hardware threads that this process runs on.
#pragma once

#include <cstdint>
#include <vector>

struct hwloc_topology;

namespace dcl::node {

class cores {
public:
  cores();
  cores(const cores&) = delete;
  cores& operator=(const cores&) = delete;
  ~cores();

  /// The operating system's numbers, in an order that keeps threads with a common cache together.
  [[nodiscard]] std::vector<int> allowed() const;
  /// The share that these threads have of the largest caches that cores do not share. 0 if unknown.
  [[nodiscard]] std::int64_t private_cache_bytes(const std::vector<int>& own) const;
  [[nodiscard]] int numa_domains() const;
  /// Binds every thread of the process, a driver's too.
  void bind(const std::vector<int>& own) const;

private:
  hwloc_topology* topology_ = nullptr;
};

} // namespace dcl::node
