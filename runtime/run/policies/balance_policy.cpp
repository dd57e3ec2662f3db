#include "runtime/run/policies/balance_policy.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/archive.hpp"
#include "runtime/execution/pieces/piece_line.hpp"
#include "runtime/models/dispatch/costs.hpp"
#include "runtime/planning/planner/uses.hpp"
#include "runtime/planning/planner/wrapped_boxes.hpp"

namespace dcl::policies {
namespace {

constexpr double least_launch_seconds = 2e-6;
/// From this length, a launch is balanced while it runs.
constexpr double long_launch = 0.1;
/// A guess from a kernel's operations must be this long to be acted on.
constexpr double long_guess = 0.5;
/// More than the planner looks ahead, so that memory is sized undisturbed.
constexpr double launches_before_review = 64;

/// After a move, an inspected launch's indices are looked at again. That takes about so many times
/// as long as sending its buffers.
constexpr double cost_of_inspecting = 16;

} // namespace

balance_policy::balance_policy(comm::network& ranks, executor::executor& devices,
                               pipeline::pipeline& steps, balance_rules rules)
    : ranks_(ranks),
      devices_(devices),
      steps_(steps),
      rules_(rules),
      workers_(devices.workers().workers->size()),
      balancer_(workers_, rules.always_moves),
      watch_(ranks, rules.always_moves) {
  for (const executor::device_table::entry& each : devices.workers().entries)
    operations_each_second_ += each.cores * dispatch::operations_of_core;
}

bool balance_policy::admit(planner::launch_request& request,
                           const std::vector<std::byte>& /*arguments*/) {
  is_steering_ =
      !request.shares || (request.shares->has_all_workers() && !request.shares->layout().is_fixed);
  if (!is_steering_) return true;
  if (kernels_.size() <= index_of(request.kernel)) kernels_.resize(index_of(request.kernel) + 1);
  known_kernel& kernel = kernels_[index_of(request.kernel)];
  kernel.offered = request.shares;
  if (shares_ && !(request.shares && balancer_.is_at_base())) request.shares = shares_;
  kernel.used = request.shares;
  return true;
}

double balance_policy::expected_seconds(const planner::step& planned,
                                        const known_kernel& kernel) const {
  const planner::launch_request& request = planned.launch.value();
  const auto items = static_cast<double>(request.sizes.items());
  if (kernel.seconds_per_item > 0) return kernel.seconds_per_item * items;
  const std::optional<int64_t> operations = steps_.state()[request.kernel].operations;
  // A loop of unknown length may take any time.
  const double guess =
      operations ? items * static_cast<double>(*operations) / operations_each_second_
      : items >= 2.0 * pieces::row_grain * workers_ && kernel.items == 0 ? long_guess
                                                                         : 0;
  return guess >= long_guess && planned.is_shared_out
             ? guess
             : balancer_.window_seconds() / launches_before_review;
}

executor::launch_runner* balance_policy::runner_for(const planner::step& planned, bool is_taken) {
  if (!is_steering_) return nullptr;
  const planner::launch_request& request = planned.launch.value();
  known_kernel& kernel = kernels_[index_of(request.kernel)];
  const auto items = static_cast<double>(request.sizes.items());
  const double window = balancer_.window_seconds();
  const double seconds = expected_seconds(planned, kernel);
  planned_seconds_ += rules_.always_moves ? window / 5 : std::max(seconds, least_launch_seconds);
  kernel.items += items;
  if (!planned.is_shared_out) return nullptr;
  kernel.items_shared_out += items;
  cost_of_moving_.resize(steps_.state().buffers.size());
  const bool is_inspected = planner::is_inspected(planned.uses);
  const double cost = is_inspected ? cost_of_inspecting : 1;
  for (const planner::buffer_use& use : planned.uses) {
    double& most = cost_of_moving_[index_of(use.buffer)];
    if (use.needs) most = std::max(most, cost);
  }

  if (is_taken || !std::has_single_bit(planned.cut_dimensions)) return nullptr;
  const bool is_long = rules_.always_moves ? steps_.launches() % 2 == 1 : seconds >= long_launch;
  if (rules_.watches && is_long && planned.ghost_depth == 0 && !is_inspected) {
    watch_.begin(watched_dimension_.emplace(std::countr_zero(planned.cut_dimensions)));
    return &watch_;
  }
  // Late in the window, since the cost may drift.
  constexpr double least_sampled_seconds = 400e-6;
  const auto wraps = [&](const planner::task& own) {
    return planner::wraps_round(request.sizes, own.part);
  };
  const bool is_worth_it =
      seconds > least_sampled_seconds && planned_seconds_ + seconds > 0.6 * window;
  if (!balancer_.is_alert() || kernel.is_sampled || !(is_worth_it || rules_.always_moves) ||
      std::ranges::any_of(planned.tasks, wraps))
    return nullptr;
  kernel.is_sampled = true;
  return &strips_;
}

std::vector<balance::leftover> balance_policy::gather_leftovers() {
  const std::vector<worker_id>& local = devices_.workers().local;
  std::map<worker_id, balance::leftover> own;
  for (std::size_t id = 0; id < local.size(); ++id) own[local[id]] = watch_.left()[id];
  std::vector<balance::leftover> left(workers_);
  for (const auto& of_rank : restored_each<decltype(own)>(ranks_.gather(saved(own)))) {
    for (const auto& [worker, rest] : of_rank) left[index_of(worker)] = rest;
  }
  return left;
}

void balance_policy::after_launch(const planner::launch_request& request,
                                  const std::vector<std::byte>& arguments) {
  if (!watched_dimension_) return;
  const int dimension = *std::exchange(watched_dimension_, {});
  steps_.drain();
  planner::launch_request rest = request;
  const auto run = [&](std::vector<planner::cut::slab> slabs, executor::launch_runner* runner) {
    if (slabs.empty()) return false;
    rest.remainder = std::make_shared<planner::cut>(request.sizes, dimension, std::move(slabs));
    return steps_.run_remainder(rest, arguments, runner);
  };
  while (watch_.has_stopped()) {
    const std::vector<balance::leftover> left = gather_leftovers();
    if (!run(balance::redeal(left,
                             dimension == 0 && !request.sizes.has_local ? pieces::row_grain : 1),
             &watch_)) {
      run(balance::as_they_are(left), nullptr);
      break;
    }
    ++figures_.redeals;
  }
  const std::vector<worker_id>& local = devices_.workers().local;
  for (std::size_t id = 0; id < local.size(); ++id) {
    for (const balance::cost_stretch& cost : watch_.costs()[id])
      watched_.push_back({index_of(request.kernel), index_of(local[id]), cost, true});
  }
}

std::string balance_policy::own_figures() {
  const std::vector<worker_id>& local = devices_.workers().local;
  std::vector<sample> samples = std::exchange(watched_, {});
  for (const auto& [of, shape] : std::exchange(strips_.shapes, {})) {
    for (const balance::cost_stretch& strip : shape)
      samples.push_back({index_of(of.first), index_of(local[of.second]), strip});
  }
  std::map<worker_id, double> fullness;
  for (std::size_t id = 0; id < local.size(); ++id)
    fullness[local[id]] = devices_.worker_at(id).fullness();
  return saved(std::pair(samples, fullness));
}

std::vector<double> balance_policy::bounds_of(
    const std::shared_ptr<const planner::team>& shares) const {
  const planner::team& weights = shares ? *shares : *devices_.workers().workers;
  std::vector<double> bounds(workers_ + 1);
  for (int w = 0; w <= workers_; ++w)
    bounds[w] = static_cast<double>(weights.weight(0, w)) /
                static_cast<double>(weights.weight(0, workers_));
  return bounds;
}

/// What watched launches do not account for of a kernel's time is spread over the worker's part, as
/// its strips have shown or else evenly.
std::vector<balance::cost_stretch> balance_policy::costs_in(
    const review_window& ended, const std::vector<sample>& samples) const {
  struct seen_of_part {
    double watched_seconds = 0;
    double strip_seconds = 0;
    std::vector<balance::cost_stretch> strips;
  };
  std::vector<balance::cost_stretch> costs;
  std::map<std::pair<std::size_t, std::size_t>, seen_of_part> seen;
  for (const auto& [kernel, worker, cost, is_watched] : samples) {
    seen_of_part& of = seen[{kernel, worker}];
    (is_watched ? costs : of.strips).push_back(cost);
    (is_watched ? of.watched_seconds : of.strip_seconds) += cost.seconds;
  }
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    if (kernels_[k].items_shared_out <= 0.9 * kernels_[k].items) continue;
    const std::vector<double> bounds = bounds_of(kernels_[k].used);
    for (std::size_t w = 0; w + 1 < bounds.size(); ++w) {
      const seen_of_part& of = seen[{k, w}];
      const double seconds = ended.done[k][w].seconds - of.watched_seconds;
      const double length = bounds[w + 1] - bounds[w];
      if (seconds <= 1e-9) continue;
      if (of.strip_seconds == 0) {
        costs.push_back({bounds[w], bounds[w + 1], seconds});
        continue;
      }
      for (const balance::cost_stretch& strip : of.strips) {
        costs.push_back({bounds[w] + length * strip.begin, bounds[w] + length * strip.end,
                         seconds * strip.seconds / of.strip_seconds});
      }
    }
  }
  return costs;
}

balance::balance_window balance_policy::close_window(const review_window& ended) {
  balance::balance_window closed{.fullness = std::vector<double>(workers_)};
  std::vector<sample> samples;
  for (const auto& [own, fullness] :
       restored_each<std::pair<std::vector<sample>, std::map<worker_id, double>>>(ended.figures)) {
    samples.insert(samples.end(), own.begin(), own.end());
    for (const auto& [worker, share] : fullness) closed.fullness[index_of(worker)] = share;
  }
  closed.costs = costs_in(ended, samples);

  std::vector<double> busy(workers_);
  double longest = 0;
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    known_kernel& kernel = kernels_[k];
    if (kernel.items == 0) continue;
    double mean = 0;
    for (int w = 0; w < workers_; ++w) {
      busy[w] += ended.done[k][w].seconds;
      mean += ended.done[k][w].seconds / workers_;
    }
    figures_.mean_seconds += mean;
    if (mean > longest) closed.kernel = static_cast<int>(k);
    longest = std::max(longest, mean);
    kernel = {std::max(mean, 1e-9) / kernel.items, kernel.offered, kernel.used};
  }
  figures_.busiest_seconds += std::ranges::max(busy);
  closed.idle_seconds = std::max(ended.seconds - std::ranges::max(busy), 0.0);
  for (std::size_t data = 0; data < cost_of_moving_.size(); ++data) {
    const planner::buffer_state& buffer = steps_.state().buffers[data];
    closed.bytes += cost_of_moving_[data] * static_cast<double>(volume(buffer.extents)) *
                    static_cast<double>(buffer.element_bytes);
  }
  cost_of_moving_.clear();
  planned_seconds_ = 0;
  return closed;
}

void balance_policy::review(const review_window& ended) {
  const balance::balance_window closed = close_window(ended);
  if (ended.is != review_window::occasion::due) return;
  if (const auto& offered = kernels_[closed.kernel].offered) balancer_.set_base(bounds_of(offered));
  if (!balancer_.review(closed)) return;
  planner::team_layout layout = devices_.workers().workers->layout();
  layout.is_measured = true;
  shares_ = std::make_shared<const planner::team>(balancer_.weights(), layout);
  ++figures_.moves;
}

} // namespace dcl::policies
