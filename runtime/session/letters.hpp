// Carries the planner's lists of elements between ranks. Every rank makes each call.
#pragma once

#include "runtime/executor/roster.hpp"
#include "runtime/planner/inspection.hpp"

namespace dcl {

struct mail {
  struct warning {
    place where;
    std::string text;
  };
  std::vector<inspection::letter> letters;
  /// These go to every rank, and arrive in the order of their senders.
  std::vector<warning> warnings;
};

mail deliver_letters(network& ranks, const roster& workers, const mail& sent);
mail publish_letters(network& ranks, const mail& sent);

} // namespace dcl
