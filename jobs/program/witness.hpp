// A process beside each rank, which says which rank has died, and in which launch, where the rank
// could not say so itself.
#pragma once

#include <sys/types.h>

namespace dcl::program {

/// A small process beside the rank, which shares its `whereabouts` and sleeps until it is dead. It
/// speaks for a rank that was killed, or whose stack overflowed.
///
/// A launcher kills the other ranks by their process groups or their cgroup, and so kills their
/// witnesses with them. Only the rank that died first is named.
class witness {
public:
  /// Comes before MPI, the signals' set-up and any thread, in the main thread. `argv` is main's.
  explicit witness(char** argv);
  witness(const witness&) = delete;
  witness& operator=(const witness&) = delete;
  ~witness();

private:
  pid_t process_ = -1;
};

} // namespace dcl::program
