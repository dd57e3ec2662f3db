#include "runtime/session/tuning_session.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "runtime/history/history_file.hpp"

namespace dcl {

tuning_session::tuning_session(network& ranks, const declarations& declared, observer& listener)
    : live_session(ranks, declared, listener),
      tuner_(declared.described, known_, declared.settings.tune_seconds,
             [](const std::string& line) {
               fmt::print("{}\n", line);
               std::fflush(stdout);
             }) {
  if (ranks.size() > 1)
    throw input_error("a job is tuned on one rank, which stands for any number");
}

void tuning_session::start() {
  add_kernels();
  executor_.check_with(tuner_);
  observer_.inform(fmt::format("dcl: tuning on {}\n", executor_.workers().entries.front().model));
}

void tuning_session::conclude(bool has_plan_ended) {
  try {
    if (has_plan_ended) steps_.drain();
  } catch (const tuner::has_enough&) { // The steps that are left are of no use.
  }
  executor_.finish();
  constexpr double seconds_to_wait = 10;
  const std::string& path = declared_.settings.history;
  if (const std::string fault = history_file(path).add(tuner_.conclude(), seconds_to_wait);
      !fault.empty())
    throw run_error(fault);
  observer_.inform(fmt::format("dcl: later runs find the winners in {}\n", path));
}

} // namespace dcl
