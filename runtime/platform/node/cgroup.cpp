#include "runtime/platform/node/cgroup.hpp"

#include <sys/stat.h>

#include <fstream>

#include "runtime/platform/node/system_folder.hpp"

namespace dcl::node {
namespace {

/// A container may be shown its own group as the root, and then lacks the folders below that.
void lower_to_limits(cgroup_memory& least, std::filesystem::path folder,
                     const std::filesystem::path& group, const char* file) {
  for (const std::filesystem::path& part : group) {
    folder /= part.relative_path();
    std::int64_t bytes = 0;
    struct stat found {};
    // Version 2 writes "max" where there is no limit.
    if (std::ifstream(folder / file) >> bytes && bytes < least.bytes &&
        stat(folder.c_str(), &found) == 0)
      least = {bytes, found.st_ino};
  }
}

} // namespace

cgroup_memory memory_of_cgroup() {
  const std::filesystem::path mounts = system_folder() / "fs/cgroup";
  cgroup_memory least;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string hierarchy, controllers, group; std::getline(memberships, hierarchy, ':') &&
                                                  std::getline(memberships, controllers, ':') &&
                                                  std::getline(memberships, group);) {
    if (controllers.empty()) lower_to_limits(least, mounts, group, "memory.max");
    if ((',' + controllers + ',').find(",memory,") != std::string::npos)
      lower_to_limits(least, mounts / controllers, group, "memory.limit_in_bytes");
  }
  return least;
}

} // namespace dcl::node
