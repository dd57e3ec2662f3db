// Enough of a runtime for a plan that only calculates and prints. The tests compile it into one.
#pragma once

#include <iostream>

#include "core/errors.hpp"
#include "dcl/plan.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace dcl {

class session {
public:
  int line = 0;
};

job& job::at(int line, int /*column*/) {
  session_.line = line;
  return *this;
}
integer job::integer_parameter(const std::string& /*name*/, std::optional<number> preset) {
  return preset.value().as_integer();
}
void job::start() {}
void job::print(std::string line) { std::cout << std::move(line) << '\n'; }

int run_job(int /*argc*/, char** /*argv*/, const job_description& /*description*/,
            void (*plan)(job&)) {
  session state;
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
