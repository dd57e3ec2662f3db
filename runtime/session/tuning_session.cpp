#include "runtime/session/tuning_session.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "runtime/history/history_file.hpp"

namespace dcl {
namespace {

void keep(const history& found, const std::string& path) {
  constexpr double seconds_to_wait = 10;
  if (const std::string fault = history_file(path).add(found, seconds_to_wait); !fault.empty())
    throw run_error(fault);
}

} // namespace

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
  // A history that cannot be written should fail before the search, and not after it.
  keep({}, declared_.settings.history);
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
  const std::string& path = declared_.settings.history;
  keep(tuner_.conclude(), path);
  observer_.inform(fmt::format("dcl: later runs find the winners in {}\n", path));
}

} // namespace dcl
