#include "jobs/program/report.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/json.hpp"
#include "core/messages.hpp"
#include "jobs/program/energy_report.hpp"
#include "jobs/program/schedule_report.hpp"

namespace dcl::program {
namespace {

struct totals {
  explicit totals(const std::vector<setup::run_figures>& ranks)
      : checkpoints(ranks.front().checkpoints) {
    for (const setup::run_figures& rank : ranks) {
      seconds = std::max(seconds, rank.seconds);
      bytes_sent += rank.own.bytes_sent;
      most_bytes_held = std::max(most_bytes_held, rank.own.peak_device_bytes);
      busy_seconds += rank.own.busy_seconds;
      trace::add_to(kernels, rank.kernels());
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
  trace::kernel_totals kernels;
  std::vector<setup::run_figures::saved> checkpoints;
};

json rank_json(const setup::run_figures& rank) {
  json sent_to = json::array();
  for (std::size_t to = 0; to < rank.activity.bytes_to.size(); ++to) {
    if (const int64_t bytes = rank.activity.bytes_to[to]; bytes > 0)
      sent_to.push_back({{"rank", to}, {"bytes", bytes}});
  }
  return {{"devices", rank.device_names},
          {"peak_device_bytes", rank.own.peak_device_bytes},
          {"memory_excess", rank.memory_excess.empty() ? nullptr : json(rank.memory_excess)},
          {"busy_seconds", rank.own.busy_seconds},
          {"wait_seconds", rank.activity.wait_seconds},
          {"io_seconds", rank.activity.io_seconds},
          {"bytes_sent", rank.own.bytes_sent},
          {"messages_sent", rank.activity.messages_sent},
          {"sent_to", std::move(sent_to)}};
}

json variants_json(const std::vector<setup::run_figures>& ranks) {
  std::vector<executor::executor::form_used> seen;
  json all = json::array();
  for (const setup::run_figures& rank : ranks) {
    for (const executor::executor::form_used& used : rank.forms) {
      if (std::ranges::count(seen, used) > 0) continue;
      const timings::kernel_form& form = seen.emplace_back(used).form;
      all.push_back({{"kernel", used.kernel},
                     {"device", used.device},
                     {"width", form.width},
                     {"unroll", form.unroll > 0 ? json(form.unroll) : nullptr},
                     {"local", form.local_x > 0 ? json{form.local_x, form.local_y} : nullptr},
                     {"constants", used.constants.empty() ? nullptr : json(used.constants)},
                     {"why", used.why}});
    }
  }
  return all;
}

json dispatch_json(const setup::run_figures& first) {
  json all = json::array();
  for (const dispatch::dispatch_decision& made : first.decisions) {
    json shares = json::array();
    for (std::size_t w = 0; w < made.shares.size(); ++w) {
      const auto& [rank, device] = first.workers[w];
      if (made.shares[w] > 0)
        shares.push_back({{"rank", rank}, {"device", device}, {"share", made.shares[w]}});
    }
    all.push_back({{"kernel", made.kernel},
                   {"items", made.items},
                   {"from_launch", made.launch},
                   {"shares", std::move(shares)},
                   {"why", made.why}});
  }
  return all;
}

json or_null(const std::string& text) { return text.empty() ? nullptr : json(text); }

json energy_json(const std::vector<setup::run_figures>& ranks, const job_energy& all) {
  json devices = json::array();
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const sensors::device_energy& used : ranks[rank].energy) {
      devices.push_back({{"device", used.device},
                         {"rank", rank},
                         {"computes", used.computes},
                         {"sensor", or_null(used.sensor)},
                         {"seconds", used.seconds},
                         {"joules", used.joules},
                         {"watts", used.joules ? json(*used.joules / used.seconds) : nullptr},
                         {"why_null", or_null(used.why)}});
    }
  }
  return {{"basis", "measured"}, {"why_null", or_null(all.why)}, {"devices", std::move(devices)}};
}

/// From the report's folder, so that the two can be moved together.
json path_of_trace(const setup::job_settings& settings) {
  namespace fs = std::filesystem;
  if (settings.trace.empty()) return nullptr;
  return fs::proximate(fs::absolute(settings.trace),
                       fs::weakly_canonical(fs::absolute(settings.report)).parent_path())
      .string();
}

} // namespace

double seconds_of(const std::vector<setup::run_figures>& ranks) { return totals(ranks).seconds; }

std::string report_json(const job_description& job, const setup::job_settings& settings,
                        const std::vector<setup::run_figures>& ranks) {
  const totals all(ranks);
  const job_energy energy(ranks);
  json report{{"format", report_format_version},
              {"spec", job.spec_path},
              {"ranks", ranks.size()},
              {"seconds", all.seconds},
              {"bytes_sent", all.bytes_sent},
              {"launches", ranks.front().launches},
              {"launches_planned", ranks.front().launches_planned},
              {"halo_depth", ranks.front().deepest_ghost_zone + 1},
              {"tiled_launches", ranks.front().own.tiled_launches},
              {"launches_in_graphs", ranks.front().own.launches_in_graphs},
              {"backend", ranks.front().backend},
              {"routes", ranks.front().routes},
              {"resumed", ranks.front().has_resumed},
              {"finished", ranks.front().how != setup::run_figures::outcome::stopped},
              {"checkpoints", json::array()},
              {"joules", energy.joules},
              {"watts", energy.watts},
              {"energy", energy_json(ranks, energy)},
              {"trace", path_of_trace(settings)},
              {"kernels", json::array()},
              {"variants", variants_json(ranks)},
              {"dispatch", dispatch_json(ranks.front())}};
  for (const auto& [bytes, pause_seconds, seconds] : all.checkpoints)
    report["checkpoints"].push_back(
        {{"bytes", bytes}, {"pause_seconds", pause_seconds}, {"seconds", seconds}});
  for (const auto& [name, total] : all.kernels) {
    report["kernels"].push_back({{"name", name},
                                 {"launches", total.launches},
                                 {"items", static_cast<int64_t>(total.items)},
                                 {"groups", static_cast<int64_t>(total.groups)},
                                 {"seconds", total.seconds}});
  }
  report["pointers"] = json::array();
  for (const auto& [kernel, pointers] : ranks.front().pointers) {
    for (const auto& [name, standing] : pointers)
      report["pointers"].push_back({{"kernel", kernel}, {"pointer", name}, {"clauses", standing}});
  }
  report["uncut"] = json::array();
  for (const auto& [name, reason] : ranks.front().uncut)
    report["uncut"].push_back({{"kernel", name}, {"why", reason}});
  for (const setup::run_figures& rank : ranks) report["per_rank"].push_back(rank_json(rank));
  add_schedule(report, ranks);
  return json_text(std::move(report));
}

std::string memory_note(const std::vector<setup::run_figures>& ranks) {
  const auto worst = std::ranges::max_element(ranks, {}, [](const setup::run_figures& rank) {
    return rank.memory_excess.empty() ? 0 : rank.own.peak_device_bytes;
  });
  if (worst->memory_excess.empty()) return "";
  return fmt::format("dcl: rank {} {}\n", worst - ranks.begin(), worst->memory_excess);
}

std::string closing_summary(const std::vector<setup::run_figures>& ranks) {
  const totals all(ranks);
  const setup::run_figures& first = ranks.front();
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
  text += memory_note(ranks);
  if (!all.checkpoints.empty()) {
    double paused = 0;
    for (const setup::run_figures::saved& checkpoint : all.checkpoints)
      paused += checkpoint.pause_seconds;
    text += fmt::format("dcl: {} of {}, for which the job paused {:.3f} s\n",
                        counted(std::ssize(all.checkpoints), "checkpoint"),
                        byte_size(static_cast<double>(all.checkpoints.front().bytes)), paused);
  }
  text += job_energy(ranks).summary();
  if (!first.output.empty()) text += fmt::format("dcl: wrote {}\n", first.output);
  return text;
}

} // namespace dcl::program
