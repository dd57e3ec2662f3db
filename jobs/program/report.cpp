#include "jobs/program/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/network/wire.hpp"

namespace dcl {
namespace {

struct totals {
  explicit totals(const std::vector<run_figures>& ranks) : checkpoints(ranks.front().checkpoints) {
    for (const run_figures& rank : ranks) {
      seconds = std::max(seconds, rank.seconds);
      bytes_sent += rank.own.bytes_sent;
      most_bytes_held = std::max(most_bytes_held, rank.own.peak_device_bytes);
      busy_seconds += rank.own.busy_seconds;
      devices += std::ssize(rank.device_names);
      for (std::size_t i = 0; i < checkpoints.size(); ++i)
        checkpoints[i].pause_seconds =
            std::max(checkpoints[i].pause_seconds, rank.checkpoints[i].pause_seconds);
    }
  }

  double seconds = 0;
  int64_t bytes_sent = 0;
  int64_t most_bytes_held = 0;
  double busy_seconds = 0;
  int64_t devices = 0;
  std::vector<run_figures::saved> checkpoints;
};

} // namespace

std::vector<run_figures> gather_figures(network& ranks, const run_figures& own) {
  std::string text;
  put(text, own.seconds);
  put(text, own.own);
  for (const run_figures::saved& checkpoint : own.checkpoints) put(text, checkpoint);
  for (const std::string& name : own.device_names) put_text(text, name);
  std::vector<run_figures> all;
  for (const std::string& theirs : ranks.gather(text)) {
    std::string_view wire = theirs;
    run_figures next = own;
    next.seconds = take<double>(wire);
    next.own = take<executor::figures>(wire);
    for (run_figures::saved& checkpoint : next.checkpoints)
      checkpoint = take<run_figures::saved>(wire);
    next.device_names.clear();
    while (!wire.empty()) next.device_names.push_back(take_text(wire));
    all.push_back(std::move(next));
  }
  return all;
}

std::string report_json(const job_description& job, const std::vector<run_figures>& ranks) {
  const totals all(ranks);
  nlohmann::ordered_json report{{"format", report_format_version},
                                {"spec", job.spec_path},
                                {"ranks", ranks.size()},
                                {"seconds", all.seconds},
                                {"bytes_sent", all.bytes_sent},
                                {"launches", ranks.front().launches},
                                {"launches_planned", ranks.front().launches_planned},
                                {"resumed", ranks.front().has_resumed},
                                {"finished", ranks.front().how != run_figures::outcome::stopped},
                                {"checkpoints", nlohmann::json::array()},
                                {"joules", nullptr}};
  for (const auto& [bytes, pause_seconds, seconds] : all.checkpoints)
    report["checkpoints"].push_back(
        {{"bytes", bytes}, {"pause_seconds", pause_seconds}, {"seconds", seconds}});
  for (const run_figures& rank : ranks) {
    report["per_rank"].push_back({{"devices", rank.device_names},
                                  {"peak_device_bytes", rank.own.peak_device_bytes},
                                  {"busy_seconds", rank.own.busy_seconds},
                                  {"bytes_sent", rank.own.bytes_sent}});
  }
  return report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string closing_summary(const std::vector<run_figures>& ranks) {
  const totals all(ranks);
  const run_figures& first = ranks.front();
  std::string text = fmt::format(
      "dcl: {} launch{} in {:.3f} s on {} ({}{})\n", first.launches,
      first.launches == 1 ? "" : "es", all.seconds, counted(std::ssize(ranks), "rank"),
      first.device_names.front(),
      all.devices > std::ssize(ranks) ? fmt::format("; {} devices in all", all.devices) : "");
  text += fmt::format(
      "dcl: {} sent between ranks, at most {} on one rank, devices busy {:.0f}% of the time\n",
      byte_size(static_cast<double>(all.bytes_sent)),
      byte_size(static_cast<double>(all.most_bytes_held)),
      std::min(100.0, 100 * all.busy_seconds / (all.seconds * static_cast<double>(all.devices))));
  if (!all.checkpoints.empty()) {
    double paused = 0;
    for (const run_figures::saved& checkpoint : all.checkpoints) paused += checkpoint.pause_seconds;
    text += fmt::format("dcl: {} of {}, for which the job paused {:.3f} s\n",
                        counted(std::ssize(all.checkpoints), "checkpoint"),
                        byte_size(static_cast<double>(all.checkpoints.front().bytes)), paused);
  }
  if (!first.output.empty()) text += fmt::format("dcl: wrote {}\n", first.output);
  return text;
}

} // namespace dcl
