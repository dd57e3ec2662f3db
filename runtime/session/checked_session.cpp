#include "runtime/session/checked_session.hpp"

#include "core/errors.hpp"

namespace dcl {

checked_session::checked_session(network& ranks, const declarations& declared, observer& listener,
                                 const checker_maker& make)
    : outputless_session(ranks, declared, listener) {
  if (ranks.size() > 1)
    throw input_error("a job is tuned or sampled on one rank, which stands for any number");
  executor_.check_with(make(executor_.workers().entries.front(), known_));
}

void checked_session::conclude(bool has_plan_ended) {
  try {
    if (has_plan_ended) steps_.drain();
  } catch (const launch_checker::has_enough&) { // The steps that are left are of no use.
  }
  executor_.finish();
}

} // namespace dcl
