#include "runtime/session/balancing.hpp"

#include <algorithm>
#include <bit>

#include "core/wire.hpp"
#include "runtime/dispatch/costs.hpp"
#include "runtime/executor/worker.hpp"
#include "runtime/pieces/piece_line.hpp"
#include "runtime/planner/uses.hpp"
#include "runtime/planner/wrapped_boxes.hpp"

namespace dcl {
namespace {

constexpr double least_launch_seconds = 2e-6;
/// From this length, a launch is balanced while it runs.
constexpr double long_launch = 0.1;
/// A guess from a kernel's operations must be this long to be acted on.
constexpr double long_guess = 0.5;
/// More than the planner looks ahead, so that memory is sized undisturbed.
constexpr double launches_before_review = 64;

} // namespace

balancing::balancing(network& ranks, executor& devices, pipeline& steps, bool is_restless)
    : ranks_(ranks),
      devices_(devices),
      steps_(steps),
      is_restless_(is_restless),
      workers_(devices.workers().workers->size()),
      balancer_(workers_, is_restless),
      watch_(ranks, is_restless) {
  for (const roster::entry& each : devices.workers().entries)
    operations_each_second_ += each.cores * operations_of_core;
}

bool balancing::can_watch(const step& planned) const {
  if (planned.apron_depth > 0) return false;
  bool is_regular = true;
  for (const buffer_use& use : planned.uses)
    for_each_set(use, [&](const access_set& set) { is_regular = is_regular && set.is_regular(); });
  return is_regular;
}

part_runner* balancing::runner_for(const step& planned, bool may_watch) {
  const launch_request& request = planned.launch.value();
  const std::size_t local = devices_.workers().local.size();
  while (kernels_.size() <= index_of(request.kernel))
    kernels_.push_back({.watched_seconds = std::vector<double>(local),
                        .seconds_before = std::vector<double>(local)});
  known_kernel& kernel = kernels_[index_of(request.kernel)];
  const auto items = static_cast<double>(request.sizes.items());
  const double window = balancer_.window_seconds();
  double seconds = kernel.seconds_per_item * items;
  if (seconds == 0) {
    const std::optional<int64_t> operations = steps_.state()[request.kernel].operations;
    // A loop of unknown length may take any time.
    seconds = operations ? items * static_cast<double>(*operations) / operations_each_second_
              : items >= 2.0 * row_grain * workers_ && kernel.items == 0 ? long_guess
                                                                         : 0;
    if (seconds < long_guess || !planned.is_shared_out) seconds = window / launches_before_review;
  }
  planned_seconds_ += is_restless_ ? window / 5 : std::max(seconds, least_launch_seconds);
  kernel.items += items;
  if (!planned.is_shared_out) return nullptr;
  kernel.items_shared_out += items;
  is_used_.resize(steps_.state().buffers.size());
  for (const buffer_use& use : planned.uses) {
    if (use.needs) is_used_[index_of(use.buffer)] = true;
  }

  if (!may_watch || !std::has_single_bit(planned.cut_dimensions)) return nullptr;
  if ((is_restless_ ? steps_.launches() % 2 == 1 : seconds >= long_launch) && can_watch(planned)) {
    watch_.begin(watched_dimension_.emplace(std::countr_zero(planned.cut_dimensions)));
    return &watch_;
  }
  // Late in the window, since the cost may drift.
  constexpr double least_sampled_seconds = 400e-6;
  const auto wraps = [&](const task& own) { return wraps_round(request.sizes, own.part); };
  const bool is_worth_it =
      seconds > least_sampled_seconds && planned_seconds_ + seconds > 0.6 * window;
  if (!balancer_.is_alert() || kernel.is_sampled || !(is_worth_it || is_restless_) ||
      std::ranges::any_of(planned.tasks, wraps))
    return nullptr;
  kernel.is_sampled = true;
  return &strips_;
}

void balancing::after_launch(const launch_request& request,
                             const std::vector<std::byte>& arguments) {
  if (!watched_dimension_) return;
  const int dimension = *std::exchange(watched_dimension_, {});
  steps_.drain();
  const std::vector<worker_id>& local = devices_.workers().local;
  launch_request rest = request;
  while (watch_.has_stopped()) {
    std::string own;
    for (std::size_t place = 0; place < local.size(); ++place) {
      put(own, local[place]);
      put(own, watch_.left()[place]);
    }
    std::vector<leftover> left(workers_);
    for (const std::string& text : ranks_.gather(own)) {
      for (std::string_view wire = text; !wire.empty();) {
        const auto worker = take<worker_id>(wire);
        left[index_of(worker)] = take<leftover>(wire);
      }
    }
    const auto run = [&](std::vector<cut::slab> slabs, part_runner* runner) {
      if (slabs.empty()) return false;
      rest.remainder = std::make_shared<cut>(request.sizes, dimension, std::move(slabs));
      return steps_.run_remainder(rest, arguments, runner);
    };
    if (!run(redeal(left, dimension == 0 && !request.sizes.has_local ? row_grain : 1), &watch_)) {
      run(as_they_are(left), nullptr);
      break;
    }
    ++figures_.redeals;
  }
  for (std::size_t place = 0; place < local.size(); ++place) {
    for (const cost_stretch& cost : watch_.costs()[place]) {
      costs_.push_back(cost);
      kernels_[index_of(request.kernel)].watched_seconds[place] += cost.seconds;
    }
  }
}

/// Spreads a kernel's time over a worker's part, as its strips have shown or else evenly.
void balancing::add_costs(std::size_t kernel, std::size_t place, double seconds) {
  const std::size_t worker = index_of(devices_.workers().local[place]);
  const double begin = balancer_.bounds()[worker];
  const double length = balancer_.bounds()[worker + 1] - begin;
  const std::vector<cost_stretch>& shape =
      strips_.shapes[{kernel_id{static_cast<int>(kernel)}, place}];
  double sampled = 0;
  for (const cost_stretch& strip : shape) sampled += strip.seconds;
  if (sampled == 0) return costs_.push_back({begin, begin + length, seconds});
  for (const cost_stretch& strip : shape)
    costs_.push_back({begin + length * strip.begin, begin + length * strip.end,
                      seconds * strip.seconds / sampled});
}

std::string balancing::own_window() {
  std::string wire;
  const double idle = devices_.idle_seconds();
  put(wire, seconds_since(began_) - (idle - std::exchange(idle_before_, idle)));
  const std::vector<worker_id>& local = devices_.workers().local;
  put(wire, local.size());
  for (std::size_t place = 0; place < local.size(); ++place) {
    put(wire, local[place]);
    put(wire, devices_.worker_at(place).fullness());
    const kernel_totals& totals = devices_.device_at(place).totals();
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      known_kernel& kernel = kernels_[k];
      // The kernels that copy share a name, and take too little time to tell apart.
      const auto found = totals.find(steps_.state().kernels[k].name);
      const double total = found != totals.end() ? found->second.seconds : 0;
      const double seconds = total - std::exchange(kernel.seconds_before[place], total);
      put(wire, kernel.items > 0 ? seconds : 0);
      const double unwatched = seconds - std::exchange(kernel.watched_seconds[place], 0);
      if (kernel.items_shared_out > 0.9 * kernel.items && unwatched > 1e-9)
        add_costs(k, place, unwatched);
    }
  }
  for (const cost_stretch& cost : std::exchange(costs_, {})) put(wire, cost);
  strips_.shapes.clear();
  return wire;
}

balance_window balancing::close_window() {
  balance_window ended{.fullness = std::vector<double>(workers_)};
  std::vector<double> by_kernel(kernels_.size());
  double wall = 0;
  double busiest = 0;
  for (const std::string& text : ranks_.gather(own_window())) {
    std::string_view wire = text;
    wall = std::max(wall, take<double>(wire));
    for (auto left = take<std::size_t>(wire); left > 0; --left) {
      const auto worker = take<worker_id>(wire);
      ended.fullness[index_of(worker)] = take<double>(wire);
      double busy = 0;
      for (double& mean : by_kernel) {
        const auto seconds = take<double>(wire);
        mean += seconds / workers_;
        busy += seconds;
      }
      busiest = std::max(busiest, busy);
      figures_.mean_seconds += busy / workers_;
    }
    while (!wire.empty()) ended.costs.push_back(take<cost_stretch>(wire));
  }
  figures_.busiest_seconds += busiest;
  ended.idle_seconds = std::max(wall - busiest, 0.0);
  ended.kernel = static_cast<int>(std::ranges::max_element(by_kernel) - by_kernel.begin());
  for (std::size_t data = 0; data < is_used_.size(); ++data) {
    const buffer_state& buffer = steps_.state().buffers[data];
    if (is_used_[data])
      ended.bytes +=
          static_cast<double>(volume(buffer.extents)) * static_cast<double>(buffer.element_bytes);
  }
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    known_kernel& kernel = kernels_[k];
    if (kernel.items > 0) kernel.seconds_per_item = std::max(by_kernel[k], 1e-9) / kernel.items;
    kernel.items = kernel.items_shared_out = 0;
    kernel.is_sampled = false;
  }
  is_used_.clear();
  planned_seconds_ = 0;
  began_ = clock_now();
  return ended;
}

const std::shared_ptr<const team>& balancing::shares_for_next() {
  if (planned_seconds_ < balancer_.window_seconds()) return shares_;
  steps_.drain();
  devices_.finish();
  if (balancer_.review(close_window())) {
    team_layout layout = devices_.workers().workers->layout();
    layout.is_measured = true;
    shares_ = std::make_shared<const team>(balancer_.weights(), layout);
    ++figures_.moves;
  }
  return shares_;
}

} // namespace dcl
