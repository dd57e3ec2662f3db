// Open MPI 5 follows any exit code but 0 with a banner, which buries the job's own message. Unlike
// version 4, it has no setting against that.
#pragma once

#include <sys/types.h>

namespace dcl::launch {

/// A process that passes a launcher's standard error on, less the banners about how ranks ended.
/// It keeps them if OMPI_MCA_orte_execute_quiet is 0. Should this process be killed, it serves the
/// launcher to the end.
///
/// SIGPIPE must be blocked.
class banner_filter {
public:
  banner_filter();
  banner_filter(const banner_filter&) = delete;
  banner_filter& operator=(const banner_filter&) = delete;
  ~banner_filter() { finish(); }

  /// The descriptor for the launcher to write to.
  [[nodiscard]] int input() const { return input_; }

  /// Waits until all that has been written is passed on.
  void finish();

private:
  int input_ = -1;
  pid_t process_ = 0;
};

} // namespace dcl::launch
