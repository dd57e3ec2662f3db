#include "runtime/models/dispatch/costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace dcl::dispatch {
namespace {

// For a launch that nothing is known of.
constexpr double gpu_launch_seconds = 6e-6;
constexpr double cpu_launch_seconds = 3e-6;
constexpr double waking_seconds = 40e-6;
constexpr double sharing_seconds = 60e-6;
constexpr double bytes_to_gpu_each_second = 8e9;

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Noise is averaged out, and a real change is taken at once.
double smoothed(double old, double fresh) {
  return fresh < 1.2 * old && old < 1.2 * fresh ? (old + fresh) / 2 : fresh;
}

double felt_slowdown(const dispatch_worker& worker) {
  return worker.is_loaded() ? worker.slowdown : 1;
}

} // namespace

bool takes_part(const dispatch_worker& worker, placing in) {
  return in == placing::both || worker.is_gpu == (in == placing::gpus);
}

double watts_of(const std::vector<dispatch_worker>& workers, placing on) {
  double watts = 0;
  for (const dispatch_worker& worker : workers)
    watts += takes_part(worker, on) ? worker.busy_watts : worker.idle_watts;
  return watts;
}

launch_costs::launch_costs(const std::vector<dispatch_worker>& workers, facts about,
                           const timings::history& known)
    : workers_(workers), about_(std::move(about)), is_measured_(workers.size()) {
  for (const placing on : all_placings) {
    const std::optional<timings::history::summary>& usual = of(on).usual = known.usual(key_of(on));
    if (usual) expected_launches_ = std::max(expected_launches_, usual->launches);
  }
  std::map<std::string, double> by_kind;
  for (const dispatch_worker& worker : workers) {
    const auto [seconds, is_new] = by_kind.try_emplace(worker.kind);
    if (is_new)
      seconds->second =
          known.usual(key_of(worker)).value_or(timings::history::summary{}).seconds_per_item;
    item_seconds_.push_back(seconds->second);
  }
}

timings::history::key launch_costs::key_of(placing on) const {
  std::map<std::string, int> counts;
  for (const dispatch_worker& worker : workers_) {
    if (takes_part(worker, on)) ++counts[worker.kind];
  }
  timings::history::key key = about_.key;
  for (const auto& [kind, count] : counts)
    key.devices += fmt::format("{}{} of {}", key.devices.empty() ? "" : " and ", count, kind);
  return key;
}

timings::history::key launch_costs::key_of(const dispatch_worker& worker) const {
  timings::history::key key = about_.key;
  key.devices = "kernel time on " + worker.kind;
  return key;
}

std::vector<bool> launch_costs::loaded_in(placing on) const {
  std::vector<bool> loaded;
  loaded.reserve(workers_.size());
  for (const dispatch_worker& worker : workers_)
    loaded.push_back(takes_part(worker, on) && worker.is_loaded());
  return loaded;
}

std::vector<double> launch_costs::speeds(placing on, bool as_loaded) const {
  // A launch so short that its start counts says little of another device.
  double core_seconds = about_.operations_of_item / operations_of_core;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (item_seconds_[w] * about_.items > 10 * gpu_launch_seconds)
      core_seconds = item_seconds_[w] * workers_[w].cores;
  }
  std::vector<double> all(workers_.size());
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (!takes_part(workers_[w], on)) continue;
    all[w] = item_seconds_[w] > 0 ? 1 / item_seconds_[w] : workers_[w].cores / core_seconds;
    if (as_loaded) all[w] /= felt_slowdown(workers_[w]);
  }
  return all;
}

std::vector<double> launch_costs::shares(placing on) const {
  std::vector<double> all = speeds(on);
  const double total = sum_of(all);
  for (double& share : all) share /= total;
  return all;
}

double launch_costs::modelled(placing on) const {
  const double computing = about_.items / sum_of(speeds(on));
  if (on == placing::cpus)
    return computing + cpu_launch_seconds + std::min(computing, waking_seconds);
  return computing + (on == placing::gpus ? gpu_launch_seconds : sharing_seconds) +
         about_.bytes / bytes_to_gpu_each_second / expected_launches_;
}

prediction launch_costs::predict(placing on) const {
  const of_placing& known = of(on);
  const std::vector<bool> loaded = loaded_in(on);
  const bool is_under_load = std::ranges::count(loaded, true) > 0;
  using basis = prediction::basis;
  if (known.recent > 0 && known.loaded_then == loaded)
    return {known.recent * about_.items, basis::this_run, is_under_load, true};
  const double stretched = about_.items * sum_of(speeds(on, false)) / sum_of(speeds(on));
  if (known.usual)
    return {known.usual->seconds_per_item * stretched, basis::history, is_under_load,
            known.usual->runs > 1};
  if (known.unloaded > 0) return {known.unloaded * stretched, basis::this_run, is_under_load, true};
  double seconds = modelled(on);
  if (on == placing::both) {
    // What either costs beyond its kernels, sharing does not save.
    for (const placing alone : {placing::gpus, placing::cpus}) {
      const double beyond = predict(alone).seconds - about_.items / sum_of(speeds(alone));
      seconds = std::max(seconds, about_.items / sum_of(speeds(on)) + sharing_seconds +
                                      beyond * sum_of(speeds(alone)) / sum_of(speeds(on)));
    }
  }
  return {seconds, basis::model, is_under_load};
}

void launch_costs::observe(placing on, const observation& seen) {
  of_placing& known = of(on);
  const std::vector<bool> loaded = loaded_in(on);
  const bool is_unloaded = std::ranges::count(loaded, true) == 0;
  about_.items = seen.items / seen.launches;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (seen.item_seconds[w] <= 0) continue;
    item_seconds_[w] =
        smoothed(item_seconds_[w], seen.item_seconds[w] / felt_slowdown(workers_[w]));
    is_measured_[w] = !loaded[w];
  }
  if (is_unloaded) {
    known.total.launches += seen.launches;
    known.total.items += seen.items;
    known.total.seconds += seen.seconds;
  }
  if (seen.were_first) return;
  known.recent =
      smoothed(known.loaded_then == loaded ? known.recent : 0, seen.seconds / seen.items);
  known.loaded_then = loaded;
  if (is_unloaded)
    known.unloaded = known.unloaded > 0 ? std::min(known.unloaded, known.recent) : known.recent;
}

void launch_costs::add_findings(timings::history& to) const {
  double launches = 0;
  for (const of_placing& known : placings_) launches += known.total.launches;
  for (const placing on : all_placings) {
    const of_placing& known = of(on);
    // A short trial is mostly its own start.
    const bool was_trial = known.total.launches < launches / 2;
    const double seconds = was_trial ? known.unloaded : known.total.seconds / known.total.items;
    if (seconds > 0) to.timings[key_of(on)] = {{seconds, launches}};
  }
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (is_measured_[w] && launches > 0)
      to.timings[key_of(workers_[w])] = {{item_seconds_[w], launches}};
  }
}

} // namespace dcl::dispatch
