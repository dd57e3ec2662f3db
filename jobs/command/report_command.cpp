#include <fmt/format.h>

#include "core/errors.hpp"
#include "jobs/command/commands.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/page/figures.hpp"
#include "jobs/page/page.hpp"

namespace dcl::command {
namespace {

namespace fs = std::filesystem;

/// One that the report names may have been left behind or written again, which only costs the page
/// its timeline. One that the user names must be right.
std::optional<page::saved_trace> trace_of(const saved_report& report, const page::run_use& use,
                                          const fs::path& path, bool is_given) {
  std::error_code unreadable;
  std::string fault = "which the report names, is not there";
  if (is_given || fs::is_regular_file(path, unreadable)) {
    page::saved_trace trace = page::read_trace(path, ranks_to_draw(use));
    if (trace.ranks == std::ssize(report.per_rank) && trace.seconds == report.seconds) return trace;
    if (is_given)
      throw input_error(
          fmt::format("the trace {} is not of the same run as the report", path.string()));
    fault = "which the report names, is of another run";
  }
  fmt::print(stderr, "dcl: warning: the trace {}, {}, so the page has no timeline\n", path.string(),
             fault);
  return std::nullopt;
}

} // namespace

int report_command(const launch::command_options& given) {
  const saved_report report = read_report(given.report);
  if (report.is_forecast) {
    throw input_error(fmt::format(
        "{} is a forecast, and only a run can be drawn\nGive the file that a job's --report wrote.",
        given.report));
  }
  fs::path trace = given.trace;
  if (trace.empty() && report.trace)
    trace = fs::weakly_canonical(fs::absolute(given.report)).parent_path() / *report.trace;
  launch::refuse_to_replace(given.output, {given.report, trace}, "the report or its trace");

  const page::run_use use(report);
  launch::publish_text(
      given.output,
      page_of(report, use,
              trace.empty() ? std::nullopt : trace_of(report, use, trace, !given.trace.empty())));
  return exit_code::done;
}

} // namespace dcl::command
