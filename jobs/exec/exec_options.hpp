// The job options that `dcl exec` hands to its ranks, and that `dcl submit` hands to it.
#pragma once

#include <array>

namespace dcl::exec {

struct exec_option {
  const char* name;
  /// Empty for a flag.
  const char* value;
  const char* meaning;
};

constexpr auto exec_options = std::to_array<exec_option>({
    {"devices", "KIND", "The devices to use: auto, gpu, cpu or all"},
    {"report", "FILE", "Write the run's figures as JSON"},
    {"trace", "FILE", "Write the run's timeline, for Perfetto"},
    {"trace-limit", "EVENTS", "The most events in it, from all ranks"},
    {"counters", "", "Map where in each launch the time goes"},
    {"fixed-plan", "", "Equal parts and an exchange for each step, so that traffic is repeatable"},
    {"relax-bits", "", "Allow variants that may round differently"},
    {"strict", "", "Fail if a launch cannot be cut"},
    {"quiet", "", "Show no summary"},
});

} // namespace dcl::exec
