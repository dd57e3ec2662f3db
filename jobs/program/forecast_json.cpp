#include <cmath>

#include "core/json.hpp"
#include "jobs/program/forecast_output.hpp"
#include "jobs/program/report.hpp"

namespace dcl::program {
namespace {

json if_known(bool is_known, double value) { return is_known ? json(value) : json(); }

/// Scaling a sample up can leave a fraction.
json whole(double count) { return std::round(count); }

json ranks_json(const shown_forecast& shown) {
  const forecast::forecast& made = shown.made;
  json all = json::array();
  for (int number = 0; number < made.ranks; ++number) {
    const forecast::rank_tally& rank = shown.rank(number);
    const bool is_planned = made.planned_ranks[made.stand_ins[number]] == number;
    json sent_to = is_planned ? json::array() : json();
    for (auto to = rank.sent_to.begin(); is_planned && to != rank.sent_to.end(); ++to)
      sent_to.push_back(json::object({{"rank", to->first}, {"bytes", whole(to->second)}}));
    all.push_back(json::object(
        {{"devices", shown.basis.on ? json::array({shown.basis.on->device.name}) : json()},
         {"peak_device_bytes", rank.peak_device_bytes},
         {"busy_seconds", if_known(shown.knows_kernels(), rank.busy_seconds)},
         {"wait_seconds", if_known(made.seconds.has_value(), rank.wait_seconds)},
         {"bytes_sent", whole(rank.bytes_sent)},
         {"messages_sent", whole(rank.messages_sent)},
         {"sent_to", std::move(sent_to)},
         {"planned", is_planned}}));
  }
  return all;
}

json kernels_json(const forecast::forecast& made) {
  const forecast::tally& found = made.found;
  std::map<std::string, forecast::statement_tally> by_name;
  for (const forecast::statement_tally& one : found.statements) {
    if (one.is != forecast::statement_tally::kind::launch) continue;
    forecast::statement_tally& sum = by_name[one.name];
    sum.times += one.times;
    sum.items += one.items;
    sum.busy_seconds += one.busy_seconds;
  }
  json all = json::array();
  for (const auto& [name, sum] : by_name) {
    const bool has_energy = made.energy && made.energy->kernels.contains(name);
    const forecast::energy_forecast::kernel used =
        has_energy ? made.energy.value().kernels.at(name) : forecast::energy_forecast::kernel{};
    all.push_back(
        json::object({{"name", name},
                      {"launches", whole(sum.times)},
                      {"items", whole(sum.items)},
                      {"seconds", if_known(!found.unpriced.contains(name), sum.busy_seconds)},
                      {"joules", if_known(has_energy, used.joules)},
                      {"watts", if_known(has_energy, used.drawn.watts)},
                      {"counted", used.is_counted},
                      {"at_power_cap", used.drawn.is_capped},
                      {"beyond_range", used.drawn.beyond_range}}));
  }
  return all;
}

json launches_json(const shown_forecast& shown) {
  json all = json::array();
  for (const forecast::statement_tally& one : shown.made.found.statements) {
    if (one.is != forecast::statement_tally::kind::launch || one.times == 0) continue;
    json clauses = json::array();
    for (const forecast::clause_traffic& clause : one.clauses) {
      clauses.push_back(json::object({{"place", shown.at(clause.where)},
                                      {"clause", word_for(clause.mode)},
                                      {"parameter", clause.parameter},
                                      {"bytes_sent", whole(clause.bytes)}}));
    }
    json cut = json::array();
    for (int d = 0; d < 3; ++d) {
      if ((one.cut_dimensions >> d & 1U) != 0) cut.emplace_back(d);
    }
    all.push_back(
        json::object({{"place", shown.at(one.where)},
                      {"kernel", one.name},
                      {"launches", whole(one.times)},
                      {"cut_dimensions", std::move(cut)},
                      {"bytes_sent", whole(one.bytes)},
                      {"seconds", if_known(shown.made.seconds.has_value(), one.time.total())},
                      {"clauses", std::move(clauses)}}));
  }
  return all;
}

json time_json(const forecast::forecast& made) {
  if (!made.seconds) return {};
  const forecast::time_split& time = made.found.time;
  return json::object({{"kernels", time.kernels},
                       {"launching", time.launching},
                       {"transfers", time.transfers},
                       {"values", time.values},
                       {"files", time.files},
                       {"planning", time.planning}});
}

json energy_json(const shown_forecast& shown) {
  const std::optional<forecast::energy_forecast>& energy = shown.made.energy;
  const char* why =
      shown.made.seconds ? "the machine file has no power model" : "the time is not known";
  return json::object({{"basis", "modelled"},
                       {"why_null", energy ? json() : json(why)},
                       {"joules_in", energy ? json::object({{"kernels", energy->kernel_joules},
                                                            {"idle", energy->idle_joules},
                                                            {"copies", energy->copy_joules}})
                                            : json()}});
}

json scaling_json(const forecast::forecast& made) {
  json all = json::array();
  for (const forecast::forecast::point& point : made.scaling) {
    all.push_back(json::object({{"ranks", point.ranks},
                                {"seconds", point.seconds},
                                {"efficiency", point.efficiency},
                                {"joules", point.joules},
                                {"bytes_sent", whole(point.bytes_sent)},
                                {"peak_device_bytes", point.peak_device_bytes},
                                {"fits", point.fits}}));
  }
  return all;
}

} // namespace

std::string forecast_json(const shown_forecast& shown) {
  const forecast::forecast& made = shown.made;
  const compute_to_transfer ratio(shown);
  json all = json::object(
      {{"format", report_format_version},
       {"forecast", true},
       {"spec", shown.spec_path},
       {"ranks", made.ranks},
       {"seconds", made.seconds},
       {"bytes_sent", whole(made.found.bytes_sent)},
       {"launches", whole(made.found.launches)},
       {"launches_planned", whole(made.found.launches_planned)},
       {"resumed", false},
       {"joules", made.energy ? json(made.energy->joules()) : json()},
       {"watts", made.energy ? json(made.energy->joules() / made.seconds.value()) : json()},
       {"energy", energy_json(shown)},
       {"halo_depth", made.found.ghost_depth + 1},
       {"exact", made.doubts.empty()},
       {"estimate_because", made.doubts},
       {"notes", made.notes},
       {"nodes", if_known(shown.basis.on.has_value(), made.nodes)},
       {"fits", shown.basis.on ? json(made.found.fits) : json()},
       {"fewest_ranks", made.fewest_ranks},
       {"most_ranks", made.most_ranks},
       {"least_energy_ranks", made.least_energy_ranks},
       {"compute_to_transfer", json::object({{"seconds_per_byte", ratio.seconds},
                                             {"operations_per_byte", ratio.operations},
                                             {"items_per_byte", ratio.items}})},
       {"seconds_in", time_json(made)},
       {"scaling", scaling_json(made)},
       {"kernels", kernels_json(made)},
       {"per_launch", launches_json(shown)}});
  all["per_rank"] = ranks_json(shown);
  return json_text(std::move(all));
}

} // namespace dcl::program
