#include "runtime/studies/forecast/energy_forecast.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "runtime/studies/forecast/scaling.hpp"

namespace dcl::forecast {
namespace {

/// Those that have a rank. A node's cores are one device.
double devices_in(const placement& placed, const machine& on) {
  const int nodes = placed.nodes();
  return (nodes - 1) * std::min(placed.ranks_per_node(), on.device.per_node) +
         std::min(placed.ranks_on(nodes - 1), on.device.per_node);
}

/// All of a kernel's launches, on all devices.
struct kernel_work {
  double launches = 0;
  double items = 0;
  double device_seconds = 0;
};

/// The mean over the launches that were counted, which are taken to differ only in what an item
/// does.
energy::power_model::estimate drawn_by(
    const kernel_work& work, const std::vector<std::pair<energy::kernel_counts, double>>& counted,
    const energy::power_model& model, double devices, int compute_units) {
  double weights = 0;
  for (const auto& [counts, weight] : counted) weights += weight;
  const double items = work.items / work.launches / devices;
  energy::power_model::estimate mean;
  std::set<std::string> beyond;
  for (const auto& [counts, weight] : counted) {
    const energy::power_model::estimate one =
        model.predict({counts, items, work.device_seconds * items / work.items, compute_units});
    mean.watts += one.watts * weight / weights;
    // The first few launches are often unlike the rest.
    if (weight < weights / 20) continue;
    mean.is_capped = mean.is_capped || one.is_capped;
    beyond.insert(one.beyond_range.begin(), one.beyond_range.end());
  }
  mean.beyond_range.assign(beyond.begin(), beyond.end());
  return mean;
}

/// A launch may be too small to fill a GPU.
double units_in_use(const kernel_work& work, double devices, int units,
                    const machine::device_figures& device) {
  return device.is_gpu
             ? std::min<double>(work.items / work.launches / devices / energy::items_of_unit, units)
             : units;
}

std::string why_typical(const std::string& kernel, const energy::power_model& model,
                        const kernel_costs& costs) {
  if (model.terms.empty()) return "the model has no terms";
  if (const auto known = costs.uncounted.find(kernel); known != costs.uncounted.end())
    return known->second;
  return costs.counts.empty() ? "only --measure counts a kernel's work" : "it was not counted";
}

} // namespace

std::optional<energy_forecast> energy_of(const tally& found, const forecast_basis& basis,
                                         const placement& placed) {
  const std::optional<double> seconds = seconds_of(found, basis);
  if (!seconds || !basis.on) return std::nullopt;
  const machine& on = *basis.on;
  const std::optional<energy::power_model>& model = on.power.of(on.device.is_gpu);
  if (!model) return std::nullopt;
  const double devices = devices_in(placed, on);
  // Ranks that share a device are busy together.
  const double devices_of_rank = devices / placed.ranks();
  std::map<std::string, kernel_work> kernels;
  for (const statement_tally& one : found.statements) {
    if (one.is != statement_tally::kind::launch || one.busy_seconds == 0) continue;
    kernel_work& work = kernels[one.name];
    work = {work.launches + one.times, work.items + one.items,
            work.device_seconds + one.busy_seconds * devices_of_rank};
  }

  energy_forecast made;
  double idle_seconds = devices * *seconds;
  const auto units = static_cast<int>(
      std::ceil(on.device.compute_units * std::min(placed.share() / devices_of_rank, 1.0)));
  for (const auto& [name, work] : kernels) {
    energy_forecast::kernel& kernel = made.kernels[name];
    const auto& counts = basis.costs.value().counts;
    kernel.is_counted = counts.contains(name) && !model->terms.empty();
    kernel.drawn = kernel.is_counted ? drawn_by(work, counts.at(name), *model, devices, units)
                                     : model->typical();
    if (!kernel.is_counted)
      kernel.drawn.watts =
          std::lerp(model->idle_watts, kernel.drawn.watts,
                    units_in_use(work, devices, units, on.device) / on.device.compute_units);
    kernel.joules = kernel.drawn.watts * work.device_seconds;
    made.kernel_joules += kernel.joules;
    idle_seconds -= work.device_seconds;
  }
  made.idle_joules = std::max(idle_seconds, 0.0) * model->idle_watts;
  if (on.device.is_gpu && on.power.cpu)
    made.idle_joules += placed.nodes() * *seconds * on.power.cpu->idle_watts;
  // What is sent leaves one device and enters another.
  made.copy_joules = (found.file_bytes + 2 * found.bytes_sent) * model->copied_byte_joules;
  return made;
}

std::vector<std::string> notes_on(const std::optional<energy_forecast>& energy,
                                  const forecast_basis& basis) {
  if (!basis.on) return {};
  const bool is_gpu = basis.on->device.is_gpu;
  const std::optional<energy::power_model>& model = basis.on->power.of(is_gpu);
  if (!model)
    return {fmt::format("the energy is not known, as the machine file has no 'power.{}'",
                        is_gpu ? "gpu" : "cpu")};
  if (!energy) return {};
  std::vector<std::string> notes{fmt::format("the energy is modelled, for {} and no network{}",
                                             model->device,
                                             is_gpu && !basis.on->power.cpu ? " or host" : "")};
  std::map<std::string, std::vector<std::string>> typical;
  for (const auto& [name, kernel] : energy->kernels) {
    if (!kernel.is_counted) typical[why_typical(name, *model, basis.costs.value())].push_back(name);
    if (kernel.drawn.is_capped)
      notes.push_back(
          fmt::format("'{}' is at the power cap, and may run slower than was measured", name));
    if (!kernel.drawn.beyond_range.empty()) {
      notes.push_back(fmt::format("'{}' is far outside the power model's range, in {}", name,
                                  fmt::join(kernel.drawn.beyond_range, ", ")));
    }
  }
  for (const auto& [why, names] : typical)
    notes.push_back(
        fmt::format("'busy_watts' stands for '{}', since {}", fmt::join(names, "', '"), why));
  return notes;
}

} // namespace dcl::forecast
