// The memory that a batch system or a container allows this process.
#pragma once

#include <cstdint>

namespace dcl::node {

struct cgroup_memory {
  /// INT64_MAX if there is no limit.
  std::int64_t bytes = INT64_MAX;
  /// The same in all the processes of a node that share those bytes.
  std::uint64_t group = 0;
};

/// The least limit of the process's control group and those above it, in either version of cgroups.
cgroup_memory memory_of_cgroup();

} // namespace dcl::node
