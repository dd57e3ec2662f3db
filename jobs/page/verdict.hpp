// The page's verdict, which says in plain words what limits a run.
#pragma once

#include "jobs/page/time_use.hpp"

namespace dcl::page {

/// The texts are markup.
struct finding {
  /// Of an average rank's time.
  double seconds = 0;
  std::string cause;
  std::string evidence;
  std::string advice;
};

/// The cause that takes the most time, and then any loss that takes a tenth of it or more.
std::vector<finding> findings_of(const saved_report& report, const run_use& use);

} // namespace dcl::page
