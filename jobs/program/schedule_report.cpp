#include "jobs/program/schedule_report.hpp"

namespace dcl::program {
namespace {

double rate_of(const trace::throughput& done) {
  return done.seconds > 0 ? done.groups / done.seconds : 0;
}

json rates_of(const std::vector<trace::throughput>& all) {
  json rates = json::array();
  for (const trace::throughput& done : all) rates.push_back(rate_of(done));
  return rates;
}

json throughput_of(const setup::run_figures& rank) {
  json all = json::array();
  for (int place = 0; place < std::ssize(rank.by_device); ++place) {
    for (const auto& [name, total] : rank.by_device[place]) {
      const auto units = rank.counters.units.find({place, name});
      all.push_back(
          {{"device", place},
           {"kernel", name},
           {"groups", static_cast<int64_t>(total.groups)},
           {"groups_per_second", rate_of({total.groups, total.seconds})},
           {"units", units != rank.counters.units.end() ? rates_of(units->second) : json()}});
    }
  }
  return all;
}

json map_of(const std::string& kernel, const trace::map_grid& grid,
            const std::vector<trace::throughput>& cells) {
  json seconds = json::array();
  const int64_t depth = grid.groups.at(3 - grid.dimensions[0] - grid.dimensions[1]);
  for (int cell = 0; cell < std::ssize(cells); ++cell) {
    const auto size = [&](int axis, int at) {
      return grid.bound(axis, at + 1) - grid.bound(axis, at);
    };
    const auto groups =
        static_cast<double>(size(0, cell % grid.cells[0]) * size(1, cell / grid.cells[0]) * depth);
    seconds.push_back(cells[cell].groups > 0 ? cells[cell].seconds * groups / cells[cell].groups
                                             : 0);
  }
  return {{"kernel", kernel},
          {"groups", grid.groups},
          {"dimensions", grid.dimensions},
          {"columns", grid.cells[0]},
          {"rows", grid.cells[1]},
          {"seconds", std::move(seconds)},
          {"groups_per_second", rates_of(cells)}};
}

json maps_of(const std::vector<setup::run_figures>& ranks) {
  decltype(trace::throughput_counters::maps) joined;
  for (const setup::run_figures& rank : ranks) {
    for (const auto& [key, cells] : rank.counters.maps) {
      std::vector<trace::throughput>& sums = joined[key];
      sums.resize(cells.size());
      for (std::size_t cell = 0; cell < cells.size(); ++cell) sums[cell] += cells[cell];
    }
  }
  json all = json::array();
  for (const auto& [key, cells] : joined) all.push_back(map_of(key.first, key.second, cells));
  return all;
}

json phase_json(const trace::phase& found) {
  json shares;
  const double length = found.end - found.begin;
  for (std::size_t i = 0; i < trace::bound_names.size(); ++i)
    shares[trace::bound_names.at(i)] = length > 0 ? found.seconds.at(i) / length : 0;
  return {{"begin", found.begin},
          {"end", found.end},
          {"by", trace::bound_names.at(static_cast<std::size_t>(found.bound_by()))},
          {"shares", std::move(shares)},
          {"advice", found.advice()}};
}

json background_of(const std::vector<setup::run_figures>& ranks) {
  setup::run_figures::background_figures all = {ranks.front().background.blocks};
  if (all.blocks == 0) return nullptr;
  for (const setup::run_figures& rank : ranks) {
    all.slices += rank.background.slices;
    all.busy_seconds += rank.background.busy_seconds;
    all.waited_seconds = std::max(all.waited_seconds, rank.background.waited_seconds);
  }
  return {{"blocks", all.blocks},
          {"slices", all.slices},
          {"busy_seconds", all.busy_seconds},
          {"waited_seconds", all.waited_seconds}};
}

} // namespace

void add_schedule(json& report, const std::vector<setup::run_figures>& ranks) {
  std::vector<std::vector<trace::progress_sample>> progress;
  for (const setup::run_figures& rank : ranks) {
    report["per_rank"][progress.size()]["throughput"] = throughput_of(rank);
    progress.push_back(rank.progress);
  }
  const trace::run_phases found = trace::find_phases(progress);
  report["bound"] = phase_json(found.whole);
  for (const trace::phase& next : found.phases) report["phases"].push_back(phase_json(next));
  report["balance"] = nullptr;
  if (const auto& balance = ranks.front().balance) {
    report["balance"] = {{"moves", balance->moves},
                         {"redeals", balance->redeals},
                         {"busiest_seconds", balance->busiest_seconds},
                         {"mean_seconds", balance->mean_seconds}};
  }
  report["background"] = background_of(ranks);
  report["maps"] = maps_of(ranks);
}

} // namespace dcl::program
