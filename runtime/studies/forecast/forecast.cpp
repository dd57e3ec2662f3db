#include "runtime/studies/forecast/forecast.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "core/pocl_names.hpp"
#include "runtime/studies/forecast/scaling.hpp"

namespace dcl::forecast {
namespace {

class forecaster {
public:
  struct outcome {
    tally found;
    rank_sample sample;
    std::vector<std::string> warnings;
  };

  forecaster(const planned_job& job, const forecast_basis& basis) : job_(job), basis_(basis) {}

  /// With deep halos if a run would choose them, which it does only if they prove faster.
  [[nodiscard]] outcome run(const placement& placed, bool all_ranks, bool wants_detail,
                            double patience) const {
    const std::optional<int64_t> given = job_.settings.tuning.ghost_depth;
    outcome plain = run_at_depth(placed, all_ranks, wants_detail, patience, given.value_or(0));
    const int64_t depth = given ? 0 : depth_to_try(plain.found);
    if (depth == 0) return plain;
    outcome deep = run_at_depth(placed, all_ranks, wants_detail, patience, depth);
    const bool is_faster = deep.found.time.total() < 0.97 * plain.found.time.total();
    return is_faster ? std::move(deep) : std::move(plain);
  }

  /// A sample first, which shows whether there is the time and the memory for all ranks.
  [[nodiscard]] outcome run_in_detail(const placement& placed, double patience) const {
    outcome some = run(placed, false, true, patience);
    if (some.sample.is_all() || some.found.is_hurried) return some;
    // A low guess, since the attempt is given up if it runs out of time.
    constexpr double seconds_for_segment = 1e-5;
    const double segments = some.found.segments_planned * placed.ranks() /
                            static_cast<double>(some.sample.ranks().size());
    if (seconds_for_segment * segments > patience) return some;
    outcome all = run(placed, true, true, patience);
    return all.found.is_hurried ? std::move(some) : std::move(all);
  }

private:
  [[nodiscard]] int64_t depth_to_try(const tally& plain) const {
    if (!seconds_of(plain, basis_) || plain.halo_exchanges == 0 ||
        plain.launches_planned * 4 > plain.launches)
      return 0;
    return planner::halo_costs{plain.time.kernels / plain.halo_exchanges,
                               (plain.time.transfers + plain.time.launching) / plain.halo_exchanges,
                               plain.halo_growth}
        .best_depth();
  }

  [[nodiscard]] outcome run_at_depth(const placement& placed, bool all_ranks, bool wants_detail,
                                     double patience, int64_t depth) const {
    dry_job played(basis_, placed, all_ranks);
    played.wants_detail = wants_detail;
    played.patience = patience;
    played.ghost_depth = depth;
    played.least_work_to_overlap = job_.settings.tuning.least_work_to_overlap;
    played.route = job_.settings.tuning.route;
    played.storage = job_.settings.tuning.storage;
    std::vector<std::string> warnings;
    std::optional<tally> found =
        dry_run(job_, played, [&](const std::string& text) { warnings.push_back(text); });
    if (found) return {std::move(*found), played.sample, std::move(warnings)};
    // Every rank then compares its list with every other's.
    constexpr int most_ranks_inspected = 4096;
    if (placed.ranks() > most_ranks_inspected) {
      throw input_error(
          fmt::format("a kernel's writes have to be inspected, and such a job can be forecast for "
                      "{} ranks at most",
                      most_ranks_inspected));
    }
    return run_at_depth(placed, true, wants_detail, patience, depth);
  }

  const planned_job& job_;
  const forecast_basis& basis_;
};

/// The passes that give as many launches as the measured run had.
std::optional<int64_t> passes_as_measured(const tally& found, const forecast_basis& basis) {
  const open_loops& loops = found.guessed;
  if (!basis.costs || !basis.costs->launches_of_job || loops.launches_in_a_pass == 0)
    return std::nullopt;
  const double in_loops = *basis.costs->launches_of_job - (found.launches - loops.launches);
  return std::llround(std::clamp(in_loops / loops.launches_in_a_pass, 1.0, 1e15));
}

/// PoCL puts its driver's name before the processor's.
bool is_same_model(const std::string& a, const std::string& b) {
  return processor_in(a) == processor_in(b);
}

void add_notes_on_costs(forecast& to, const forecast_basis& basis) {
  const tally& found = to.found;
  if (!found.unpriced.empty()) {
    to.notes.push_back(
        basis.costs ? fmt::format("{} has no cost for '{}'", basis.costs->origin,
                                  fmt::join(found.unpriced, "', '"))
                    : "no kernel's cost is known: give --measure, or --costs with a run's report");
  }
  if (!basis.costs) return;
  if (basis.on && !basis.costs->device_name.empty() &&
      !is_same_model(basis.on->device.name, basis.costs->device_name)) {
    to.notes.push_back(fmt::format("kernels were measured on {}, and are taken to be as fast on {}",
                                   basis.costs->device_name, basis.on->device.name));
  }
  to.notes.push_back(
      fmt::format("a work-item is taken to cost the same in any part and at any size, as in {}",
                  basis.costs->origin));
}

void add_notes_on_machine(forecast& to, const forecast_basis& basis) {
  if (!basis.on) {
    to.notes.emplace_back(
        "the machine is not known: give --machine, with a file from `dcl calibrate`");
    return;
  }
  const machine& on = *basis.on;
  if (to.found.lacks_link) to.notes.emplace_back("the machine file has no 'network.on_node'");
  if (!on.between_nodes && to.ranks > on.ranks_per_node) {
    to.notes.push_back(fmt::format(
        "the machine file has no 'network.between_nodes', so all {} ranks share one node of {}",
        to.ranks, on.ranks_per_node));
  }
  std::vector<std::string> lacking;
  if (!on.files) lacking.emplace_back("loads and stores");
  if (!on.planning_seconds) lacking.emplace_back("planning");
  if (!on.device.bytes_per_second) lacking.emplace_back("fills, sums and packing");
  if (on.device.is_gpu && (!on.device.copy_bytes_per_second || !on.device.copy_latency_seconds))
    lacking.emplace_back("copies to the host");
  if (!lacking.empty()) {
    to.notes.push_back(fmt::format("times leave out what the machine file has no figure for: {}",
                                   fmt::join(lacking, "; ")));
  }
}

} // namespace

forecast make_forecast(const planned_job& job, forecast_basis& basis, forecast_request request,
                       const std::function<void(const std::string&)>& warn) {
  const forecaster runs(job, basis);
  const placement placed(basis.on, request.ranks);
  forecaster::outcome main = runs.run_in_detail(placed, request.patience);
  // A loop's first pass is unlike the others, so another kind of guess may be needed to pass it.
  if (const open_loops loops = main.found.guessed; loops.passes_followed < 2 * loops.entered) {
    basis.guesses_count_up = true;
    forecaster::outcome other = runs.run_in_detail(placed, request.patience);
    basis.guesses_count_up = other.found.guessed.passes_followed > loops.passes_followed;
    if (basis.guesses_count_up) main = std::move(other);
  }
  std::string origin_of_passes = basis.passes ? "" : ": give --passes for its real length";
  if (const auto measured = passes_as_measured(main.found, basis); measured && !basis.passes) {
    basis.passes = measured;
    origin_of_passes = ", as in " + basis.costs->origin;
    main = runs.run_in_detail(placed, request.patience);
  }
  for (const std::string& text : main.warnings) warn(text);

  forecast made;
  made.ranks = request.ranks;
  made.nodes = placed.nodes();
  made.planned_ranks = main.sample.ranks();
  for (int rank = 0; rank < made.ranks; ++rank)
    made.stand_ins.push_back(main.sample.stand_in_for(rank));
  made.found = std::move(main.found);
  made.seconds = seconds_of(made.found, basis);
  made.energy = energy_of(made.found, basis, placed);

  made.doubts = made.found.doubts;
  if (const open_loops& loops = made.found.guessed; loops.entered > 0) {
    const int64_t passes = std::llround(loops.passes / loops.entered);
    made.doubts.push_back(fmt::format("the loop round {}:{} is counted for {} pass{}{}",
                                      job.described.spec_path, loops.first.line, passes,
                                      passes == 1 ? "" : "es", origin_of_passes));
  }
  if (!main.sample.is_all()) {
    made.doubts.push_back(fmt::format("{} of the {} ranks were planned, and stand for the others",
                                      made.planned_ranks.size(), made.ranks));
  }
  if (!job.settings.fixed_plan && made.ranks > 1)
    made.doubts.emplace_back("without --fixed-plan, a run adapts to what it measures");
  add_notes_on_costs(made, basis);
  add_notes_on_machine(made, basis);
  std::ranges::move(notes_on(made.energy, basis), std::back_inserter(made.notes));
  if (basis.on) {
    const auto run = [&](const placement& other) {
      return runs.run(other, false, false, request.patience / 16).found;
    };
    add_scaling(made, basis, run, 2 * request.patience);
  }
  return made;
}

} // namespace dcl::forecast
