#include "jobs/page/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "core/messages.hpp"
#include "core/quantities.hpp"
#include "jobs/page/figures.hpp"
#include "jobs/page/markup.hpp"
#include "jobs/page/verdict.hpp"

namespace dcl::page {
namespace {

constexpr const char* head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2128; --soft: #57606a; --paper: #fff; --faint: #f0f2f5; --line: #d0d7de }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --soft: #9da7b3; --paper: #14181d; --faint: #222830; --line: #3a424c } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 960px; margin: 32px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 19px; margin: 32px 0 8px } h3 { font-size: 15px; margin: 12px 0 4px }
p { margin: 4px 0 8px } small, .about, dt { color: var(--soft) }
code { display: inline-block; font-size: 13px; background: var(--faint); padding: 0 4px; border-radius: 3px }
dl { display: flex; flex-wrap: wrap; gap: 8px 40px } dd { margin: 0; font-size: 21px; font-weight: 600 }
.finding { border-left: 4px solid var(--line); padding-left: 14px } h2 + .finding { border-color: #0072b2 } h2 + .finding h3 { font-size: 18px }
section { overflow-x: auto } svg { display: block; width: 100%; min-width: 720px }
table { border-collapse: collapse; width: 100%; min-width: 560px; margin-top: 12px; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: 4px 0 4px 16px; border-bottom: 1px solid var(--line) } td { white-space: nowrap }
.prose { text-align: left; white-space: normal; width: 55% } th:first-child { text-align: left; padding-left: 0 } tr + tr th { font-weight: 400 }
text { font-size: 12px; fill: var(--soft) } .strong { fill: var(--ink); font-weight: 600 } .end { text-anchor: end } .middle { text-anchor: middle }
.rule { stroke: var(--line) } rect, path { fill: var(--colour); shape-rendering: crispEdges }
.legend { display: flex; flex-wrap: wrap; gap: 0 18px; font-size: 13px }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; background: var(--colour) }
.kernel { --colour: #0072b2 } .second { --colour: #56b4e9 } .third { --colour: #7b61c4 } .other { --colour: #78859b }
.copy { --colour: #cc79a7 } .message { --colour: #009e73 } .waiting { --colour: #d55e00 } .files { --colour: #e6b400 }
.rest { --colour: var(--line) } .empty { --colour: var(--faint) }
</style>
)";

std::string heading(const saved_report& report, const run_use& use) {
  std::set<std::string_view> models;
  std::int64_t devices = 0;
  double most_memory = 0;
  for (const saved_report::rank& rank : report.per_rank) {
    models.insert(rank.devices.begin(), rank.devices.end());
    devices += std::ssize(rank.devices);
    most_memory = std::max(most_memory, rank.peak_device_bytes);
  }
  std::string about = fmt::format(
      "{}: {}{}.", counted(devices, "device"), escaped(report.per_rank.front().devices.front()),
      models.size() > 1 ? " and " + counted(std::ssize(models) - 1, "other model") : "");
  if (report.resumed) about += " The run went on from a checkpoint.";
  if (!report.finished) about += " It stopped before the job's end.";
  std::string figures;
  const auto add = [&](const char* label, const std::string& value) {
    figures += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
  };
  add("Time", duration_text(report.seconds));
  add("Ranks", count_text(static_cast<double>(report.per_rank.size())));
  add("Launches", count_text(report.launches));
  add("Devices busy", percent_text(use.share(use.mean.kernels)));
  add("Sent", byte_size(report.bytes_sent));
  add("Most memory on a rank", byte_size(most_memory));
  if (report.joules) add("Energy, measured", with_unit(*report.joules, "J"));
  return fmt::format(R"(<title>{0}</title><h1>{0}</h1><p class="about">{1}</p><dl>{2}</dl>)",
                     escaped(report.spec), about, figures);
}

std::string verdict(const saved_report& report, const run_use& use) {
  if (report.seconds == 0) return "<p>Nothing ran.</p>";
  std::string text;
  for (const finding& found : findings_of(report, use)) {
    text += fmt::format(
        R"(<div class="finding"><h3>{}: {} of the time</h3><p>{}</p><p><b>What to try.</b> {}</p></div>)",
        found.cause, percent_text(use.share(found.seconds)), found.evidence, found.advice);
  }
  return text;
}

std::string kernel_table(const run_use& use) {
  constexpr std::size_t most_rows = 12;
  if (use.kernels.empty()) return "<p>None ran.</p>";
  const std::size_t shown = std::min(most_rows, use.kernels.size());
  std::string rows;
  for (const saved_report::kernel& kernel : std::span(use.kernels).first(shown)) {
    rows += fmt::format(
        "<tr><th><code>{}</code></th><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
        escaped(kernel.name),
        percent_text(use.kernel_seconds > 0 ? kernel.seconds / use.kernel_seconds : 0),
        duration_text(kernel.seconds), count_text(kernel.launches),
        duration_text(kernel.seconds / std::max(kernel.launches, 1.0)), count_text(kernel.items));
  }
  return fmt::format(
      "<p>Added up over all devices. A part that runs in pieces counts once for each.{}</p>"
      "<table><tr><th>Kernel</th><th>Share</th><th>Time</th><th>Runs</th><th>Each</"
      "th><th>Work-items</th></tr>{}</table>",
      shown < use.kernels.size() ? fmt::format(" These are the longest of {}.", use.kernels.size())
                                 : "",
      rows);
}

std::string section(const char* title, const std::string& body) {
  if (body.empty()) return "";
  return fmt::format("\n<section><h2>{}</h2>{}</section>", title, body);
}

} // namespace

std::string page_of(const saved_report& report, const run_use& use,
                    const std::optional<saved_trace>& trace) {
  const std::string timeline =
      trace ? timeline_figure(*trace, use)
            : "<p>There is no trace, so these are totals and not an order of events. For a "
              "timeline, run the job with <code>--trace FILE.json</code> as well.</p>" +
                  totals_figure(use);
  return head + heading(report, use) + section("What limits this run", verdict(report, use)) +
         section("Phases", phases_figure(report)) + section("Timeline", timeline) +
         section("Balance", balance_figure(report, use)) +
         section("Traffic", traffic_figure(report)) + section("Kernels", kernel_table(use)) +
         section("Throughput", throughput_figure(report, use)) + "\n</html>\n";
}

} // namespace dcl::page
