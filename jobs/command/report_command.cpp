#include "core/errors.hpp"
#include "jobs/command/commands.hpp"

namespace dcl {

int report_command(const command_options& /*given*/) {
  throw run_error("this build of dcl cannot draw a report yet");
}

} // namespace dcl
