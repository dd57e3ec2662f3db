// Enough of a runtime for a plan that only calculates and prints. The tests compile it into one.
#pragma once

#include <iostream>

#include "core/errors.hpp"
#include "dcl/plan.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace dcl {

class session::session {
} only_session;

class setup::declarations {
public:
  int line = 0;
};

job::job(setup::declarations& declared) : declared_(declared), where_(nullptr) {}
job& job::at(int line, int /*column*/) {
  declared_.line = line;
  return *this;
}
integer job::integer_parameter(const std::string& /*name*/, std::optional<number> preset) {
  return preset.value().as_integer();
}
void job::start() {}
bool job::is_seeking() const { return false; }
bool job::reaches(int /*loop_number*/) const { return true; }
loop job::repeat(int number) { return {only_session, number, std::nullopt, false}; }
loop::loop(session::session& owner, int /*number*/, const std::optional<range>& /*values*/,
           bool /*raisable*/)
    : owner_(owner) {}
loop::~loop() = default;
void loop::advance() {}
kept::kept(job& /*owner*/, const char* /*name*/, address /*variable*/) : owner_(only_session) {}
kept::~kept() { static_cast<void>(owner_); }
void job::print(std::string line) { std::cout << std::move(line) << '\n'; }

int run_job(int /*argc*/, char** /*argv*/, const job_description& /*description*/,
            void (*plan)(job&)) {
  setup::declarations state;
  job running(state);
  try {
    plan(running);
  } catch (const input_error& error) {
    std::cout << "line " << state.line << ": " << error.what() << '\n';
  }
  return 0;
}

} // namespace dcl
// NOLINTEND(misc-definitions-in-headers)
