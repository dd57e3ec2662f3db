#include "runtime/models/dispatch/dispatcher.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace dcl::dispatch {
namespace {

constexpr double bytes_moved_each_second = 5e9;
/// A review costs about a tenth of a millisecond, and lets the devices run dry.
constexpr double longest_window = 0.1;
constexpr double short_launch = 0.01;
/// A device times only one in so many of its very short launches, and needs a few such times before
/// it runs them in the quickest way.
constexpr double settling_launch = 2e-4;
constexpr double launches_to_settle = 64;
constexpr std::size_t most_decisions = 400;

double seconds_to_move(double bytes, const std::vector<double>& from,
                       const std::vector<double>& to) {
  double moved = 0;
  for (std::size_t w = 0; w < from.size(); ++w) moved += std::max(to[w] - from[w], 0.0);
  return bytes * moved / bytes_moved_each_second;
}

/// A guess must promise more than a measurement, and sharing more than a move.
double doubted(const prediction& predicted, placing on) {
  return predicted.seconds * (predicted.from == prediction::basis::model ? 1.15 : 1) *
         (on == placing::both ? 1.03 : 1);
}

/// What a prediction is divided by, so that the history comes to know the truth. That is worth a
/// run at half the speed. A trial of short launches can be broken off, so it is worth making on any
/// guess.
double worth_of_trial(const prediction& predicted, placing on) {
  if (predicted.is_settled || predicted.is_under_load || on == placing::both) return 1;
  return predicted.from == prediction::basis::model && predicted.seconds < short_launch ? 100 : 2;
}

std::string worded(const prediction& predicted, placing on, double watts) {
  constexpr std::array places{"the GPU", "the CPU", "both"};
  constexpr std::array bases{"by estimate", "by the history", "as measured"};
  return fmt::format(
      "{:.3g} s on {} {}{}{}", predicted.seconds, places.at(static_cast<std::size_t>(on)),
      bases.at(static_cast<std::size_t>(predicted.from)),
      predicted.is_under_load ? ", under another process's load" : "",
      watts > 0 ? fmt::format(", for a modelled {:.3g} J", watts * predicted.seconds) : "");
}

} // namespace

dispatcher::dispatcher(std::vector<dispatch_worker> workers, planner::team_layout layout,
                       dispatch_rules rules, const timings::history& known,
                       std::pair<double, double> bytes)
    : workers_(std::move(workers)),
      layout_(layout),
      rules_(rules),
      known_(known),
      bytes_(std::move(bytes)) {}

bool dispatcher::fits(const std::vector<double>& shares) const {
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (shares[w] * bytes_.first > workers_[w].memory_bytes ||
        shares[w] * bytes_.second > workers_[w].largest_buffer_bytes)
      return false;
  }
  return true;
}

std::vector<placing> dispatcher::placings_for(const kind& of) const {
  const auto gpus = std::ranges::count(workers_, true, &dispatch_worker::is_gpu);
  if (gpus == 0) return {placing::cpus};
  if (gpus == std::ssize(workers_)) return {placing::gpus};
  if (!rules_.adapts) return {placing::both};
  if (!kernels_[of.kernel].may_move) return {placing::gpus};
  std::vector<placing> allowed;
  for (const placing on : all_placings) {
    if (fits(of.costs.shares(on))) allowed.push_back(on);
  }
  if (!rules_.explores && std::ranges::count(allowed, placing::gpus) == 0) return {placing::gpus};
  return allowed.empty() ? std::vector{placing::both} : allowed;
}

std::size_t dispatcher::add_kind(const launch& first) {
  const known_kernel& kernel = kernels_[first.kernel];
  launch_costs::facts about{
      {kernel.history_name, "", first.setting, timings::size_class_of(first.items)},
      static_cast<double>(first.items),
      kernel.operations};
  for (const launch::use& use : first.uses) about.bytes += use.bytes;
  kind& added = kinds_.emplace_back(kind{first.kernel, {workers_, std::move(about), known_}});
  added.allowed = placings_for(added);
  place_first(kinds_.size() - 1, first);
  return kinds_.size() - 1;
}

double dispatcher::weight_of(placing on) const {
  const double most = watts_of(workers_, placing::both);
  return most > 0 ? watts_of(workers_, on) / most : 1;
}

/// Its buffers are where the launches before it have left them.
void dispatcher::place_first(std::size_t added, const launch& first) {
  kind& fresh = kinds_[added];
  const auto seconds_on = [&](placing on) {
    const prediction predicted = fresh.costs.predict(on);
    double seconds = doubted(predicted, on) / (rules_.explores ? worth_of_trial(predicted, on) : 1);
    for (const launch::use& use : first.uses) {
      if (use.buffer >= writes_.size() || writes_[use.buffer].launch == 0) continue;
      const kind& writer = kinds_[writes_[use.buffer].kind];
      const double repeats =
          std::min(writer.costs.expected_launches() / fresh.costs.expected_launches(), 1.0);
      if (writer.on != on)
        seconds += repeats * seconds_to_move(use.bytes, writer.costs.shares(writer.on),
                                             fresh.costs.shares(on));
    }
    return seconds * weight_of(on);
  };
  const placing best = std::ranges::min(fresh.allowed, {}, seconds_on);
  const placing cheapest = std::ranges::min(fresh.allowed, {}, [&](placing on) {
    return fresh.costs.predict(on).seconds * weight_of(on);
  });
  place(fresh, best,
        best == cheapest ? ""
        : fresh.costs.predict(best).is_settled || !rules_.explores
            ? "its data is there already, or the gain is slight"
            : "the history knows too little of it");
}

void dispatcher::place(kind& of, placing on, const std::string& reason) {
  if (on != of.on && of.launches > 0) of.left_at.at(static_cast<std::size_t>(of.on)) = age_;
  if (on != of.on) of.launches_here = 0;
  of.on = on;
  const prediction expected = of.costs.predict(on);
  // A guess can be a thousand times off, so it is checked after one launch.
  const bool is_untested = of.launches == 0 && expected.from == prediction::basis::model;
  of.seconds = is_untested ? std::max(expected.seconds, window_seconds_) : expected.seconds;
  if (!rules_.adapts) return;

  // Unlike devices may round differently, so their shares of such a kernel must not follow the
  // clock.
  const auto member =
      std::ranges::find_if(workers_, [&](const auto& w) { return takes_part(w, on); });
  const bool is_free =
      kernels_[of.kernel].may_move || std::ranges::all_of(workers_, [&](const auto& w) {
        return !takes_part(w, on) || w.model == member->model;
      });
  std::vector<double> shares = of.costs.shares(on);
  const bool follows_speeds = is_free && fits(shares);
  std::vector<int64_t> weights;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    const double weight = follows_speeds ? shares[w] * 4096 * static_cast<double>(workers_.size())
                                         : workers_[w].cores * 840;
    weights.push_back(takes_part(workers_[w], on) ? std::max<int64_t>(std::llround(weight), 1) : 0);
  }
  planner::team_layout layout = layout_;
  layout.is_fixed = !follows_speeds;
  auto made = std::make_shared<const planner::team>(weights, layout);
  if (of.shares && made->signature() == of.shares->signature()) return;
  of.shares = std::move(made);
  if (decisions_.size() == most_decisions) return;

  std::vector<std::string> why;
  if (!reason.empty()) why.push_back(reason);
  if (of.allowed.size() > 1) {
    for (const placing other : of.allowed)
      why.push_back(worded(of.costs.predict(other), other, watts_of(workers_, other)));
  } else if (!kernels_[of.kernel].may_move && (!is_free || std::ranges::count(weights, 0) > 0)) {
    why.emplace_back("another device may round it differently");
  }
  if (why.empty()) why.push_back(worded(of.costs.predict(on), on, watts_of(workers_, on)));
  for (std::size_t w = 0; w < shares.size(); ++w)
    shares[w] = of.shares->fraction_of(worker_id{static_cast<int>(w)});
  decisions_.push_back({kernels_[of.kernel].name, static_cast<int64_t>(of.costs.about().items),
                        launches_ + 1, std::move(shares), fmt::to_string(fmt::join(why, "; "))});
}

const std::shared_ptr<const planner::team>& dispatcher::shares_for(const launch& coming) {
  const auto [known, is_new] =
      kernels_[coming.kernel].kinds.try_emplace(timings::size_class_of(coming.items));
  if (is_new) known->second = add_kind(coming);
  kind& own = kinds_[known->second];
  ++launches_;
  ++own.launches;
  ++own.lately.launches;
  own.lately.items += static_cast<double>(coming.items);
  planned_seconds_ += own.seconds;
  if (!rules_.adapts) return own.shares;
  for (const launch::use& use : coming.uses) {
    writes_.resize(std::max(writes_.size(), use.buffer + 1));
    last_write& last = writes_[use.buffer];
    if (last.kind != known->second &&
        std::exchange(own.seen_writes[use.buffer], last.launch) != last.launch)
      own.taken_from[last.kind] += use.bytes;
    if (use.writes) last = {known->second, launches_};
  }
  return own.shares;
}

/// A kind is charged its kernel's time on the slowest worker, and for each launch an equal part of
/// the time that no kernel accounts for.
void dispatcher::observe(const window& seen) {
  age_ += seen.seconds;
  std::vector<double> items_of_kernel(kernels_.size());
  double launches = 0;
  for (const kind& each : kinds_) {
    items_of_kernel[each.kernel] += each.lately.items;
    launches += each.lately.launches;
  }
  const auto longest = [&](std::size_t kernel) {
    return std::ranges::max(seen.done[kernel], {}, &window::work::seconds).seconds;
  };
  double computing = 0;
  for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) computing += longest(kernel);
  for (kind& each : kinds_) {
    observation& lately = each.lately;
    if (lately.launches == 0) continue;
    // Kernels on different devices may have run side by side.
    lately.seconds = longest(each.kernel) * lately.items / items_of_kernel[each.kernel] *
                         (computing > seen.seconds ? seen.seconds / computing : 1) +
                     std::max(seen.seconds - computing, 0.0) * lately.launches / launches;
    lately.item_seconds.clear();
    for (const window::work& done : seen.done[each.kernel])
      lately.item_seconds.push_back(done.items > 0 ? done.seconds / done.items : 0);
    const prediction expected = each.costs.predict(each.on);
    const bool settles = expected.seconds < settling_launch && !expected.is_under_load;
    lately.were_first = each.launches_here < (settles ? launches_to_settle : 1);
    each.launches_here += lately.launches;
    each.costs.observe(each.on, lately);
    const double taken = lately.seconds / lately.launches;
    each.seconds = lately.were_first ? std::max(expected.seconds, taken / 4) : taken;
  }
}

/// Of the rest of the job, which is taken to last as long again unless the history knows better.
double dispatcher::cost_of(const plan& tried) const {
  double cost = 0;
  for (const auto& [index, on] : tried) {
    const kind& each = kinds_[index];
    const double expected = each.costs.expected_launches();
    const double to_come = expected > each.launches ? expected - each.launches : each.launches;
    const prediction predicted = each.costs.predict(on);
    const std::vector<double> shares = each.costs.shares(on);
    double seconds = to_come * (on == each.on ? predicted.seconds : 1.05 * doubted(predicted, on));
    if (on != each.on) {
      // A CPU's driver compiles a kernel when it is first run.
      constexpr double compiling_seconds = 0.3;
      seconds += seconds_to_move(each.costs.about().bytes, each.costs.shares(each.on), shares) +
                 (predicted.from == prediction::basis::model ? compiling_seconds : 0);
    }
    for (const auto& [writer, bytes] : each.taken_from) {
      const auto planned = tried.find(writer);
      if (planned == tried.end() || (planned->second == on && on != placing::both)) continue;
      seconds += to_come / each.lately.launches *
                 seconds_to_move(bytes, kinds_[writer].costs.shares(planned->second), shares);
    }
    cost += seconds * weight_of(on);
  }
  return cost;
}

/// Kernels that hand data to each other may gain only by moving together, so the search also starts
/// from each placing for all.
dispatcher::plan dispatcher::best_plan(const plan& present) const {
  plan best = present;
  double least = cost_of(best);
  const auto consider = [&](plan tried) {
    const double cost = cost_of(tried);
    if (cost >= least) return;
    least = cost;
    best = std::move(tried);
  };
  for (const placing on : all_placings) {
    plan together = present;
    for (auto& [index, own] : together) {
      if (std::ranges::count(kinds_[index].allowed, on) > 0) own = on;
    }
    consider(std::move(together));
  }
  for (const auto& [index, own] : present) {
    for (const placing on : kinds_[index].allowed) {
      plan changed = best;
      if (std::exchange(changed[index], on) != on) consider(std::move(changed));
    }
  }
  return best;
}

void dispatcher::review() {
  plan present;
  bool has_choice = false;
  // A placing's first windows are mostly its start, so it gets another if that is cheap.
  bool is_too_early = false;
  for (std::size_t index = 0; index < kinds_.size(); ++index) {
    kind& each = kinds_[index];
    if (each.lately.launches == 0) continue;
    present[index] = each.on;
    has_choice = has_choice || each.allowed.size() > 1;
    is_too_early = is_too_early || (each.lately.were_first && each.allowed.size() > 1 &&
                                    each.costs.predict(each.on).seconds < short_launch);
    for (const placing on : each.allowed) {
      double& left_at = each.left_at.at(static_cast<std::size_t>(on));
      if (on != each.on && left_at > 0 && age_ > 8 * left_at) each.costs.forget_recent(on);
    }
  }
  for (const auto& [index, on] : has_choice && !is_too_early ? best_plan(present) : present) {
    kind& each = kinds_[index];
    each.lately = {};
    each.taken_from.clear();
    // New shares move data and take planning, so they must be worth it.
    const std::vector<double> shares = each.costs.shares(on);
    double lateness = 0;
    for (std::size_t w = 0; w < shares.size(); ++w) {
      if (shares[w] > 0)
        lateness = std::max(lateness,
                            each.shares->fraction_of(worker_id{static_cast<int>(w)}) / shares[w]);
    }
    if (on != each.on) {
      place(each, on, "");
    } else if (lateness > 1.03) {
      const double seconds = each.seconds;
      place(each, on, "the devices' speeds were measured");
      each.seconds = seconds;
    }
  }
  planned_seconds_ = 0;
  window_seconds_ = std::clamp(age_ / 2, window_seconds_, longest_window);
}

timings::history dispatcher::findings() const {
  timings::history found;
  for (const kind& each : kinds_) {
    if (!kernels_[each.kernel].history_name.empty()) each.costs.add_findings(found);
  }
  return found;
}

} // namespace dcl::dispatch
