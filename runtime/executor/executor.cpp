#include "runtime/executor/executor.hpp"

#include <algorithm>

#include "runtime/executor/launch_checker.hpp"
#include "runtime/executor/launching.hpp"
#include "runtime/executor/part_runner.hpp"
#include "runtime/executor/tiled_run.hpp"
#include "runtime/executor/transfer.hpp"
#include "runtime/planner/overlap.hpp"

namespace dcl {

/// The order in which a launch's pieces run, given the step that follows it.
struct executor::schedule {
  enum class kind : std::uint8_t {
    whole,
    edges_first,   ///< The next step's halos travel while the interior runs.
    interior_first ///< This step's own do.
  };
  kind order = kind::whole;
  /// For each worker.
  std::vector<part_pieces> pieces;
};

struct executor::prepared_step {
  std::weak_ptr<const step> planned;
  /// For each worker.
  std::vector<transfer> inputs;
  std::vector<transfer> results;
  bool has_inputs = false;
  bool has_results = false;
  double apron_growth = 0;
  /// By the id of the next step, or 0.
  std::unordered_map<std::uint64_t, schedule> schedules;
};

executor::executor(network& ranks, roster workers, executor_settings settings, const history& known)
    : network_(ranks),
      roster_(std::move(workers)),
      settings_(settings),
      known_(known),
      agreed_(agree_on(ranks, roster_, settings)) {
  for (device_info described : roster_.devices) {
    described.works_in_host_memory = described.works_in_host_memory && !settings.always_copies;
    described.shows_units = settings.counts_throughput;
    any_in_host_memory_ = any_in_host_memory_ || described.works_in_host_memory;
    workers_.push_back(std::make_unique<worker>(described, limits_of(described, settings),
                                                ranks.recorded, static_cast<int>(workers_.size())));
  }
  tiles_ = std::make_unique<tiled_run>(workers_, agreed_.halos.tile_bytes);
}

executor::executor(network& ranks, const executor& other, part_runner& slices)
    : network_(ranks),
      roster_(other.roster_),
      settings_(other.settings_),
      known_(other.known_),
      agreed_{{.limits = other.agreed_.halos.limits}, false, other.agreed_.transfers},
      slices_(&slices),
      any_in_host_memory_(other.any_in_host_memory_) {
  settings_.forms.specialises = false;
  for (const auto& on : other.workers_)
    workers_.push_back(
        std::make_unique<worker>(*on, ranks.recorded, static_cast<int>(workers_.size())));
  tiles_ = std::make_unique<tiled_run>(workers_, 0);
}

executor::~executor() = default;

void executor::add_buffer(const type& element, int64_t elements) {
  if (slices_ != nullptr) flush();
  types_.push_back(element);
  for (const auto& on : workers_) on->add_buffer(element.bytes, elements);
}

void executor::add_kernel(const source_description& source, const kernel_description& described,
                          double operations) {
  if (slices_ != nullptr) flush();
  operations_.push_back(operations);
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    worker& on = *workers_[w];
    kernel_set& added =
        on.kernels.emplace_back(on.hardware, source, described, settings_.forms, known_);
    if (!roster_.has_reserve || w == 0)
      added.as_written(roster_.workers->size() == 1 || roster_.has_reserve);
  }
}

executor::prepared_step& executor::prepare(const std::shared_ptr<const step>& planned) {
  if (const auto known = prepared_.find(planned->id); known != prepared_.end())
    return *known->second;
  if (prepared_.size() > 2 * prepared_after_purge_ + 256) {
    std::erase_if(prepared_, [](const auto& entry) { return entry.second->planned.expired(); });
    prepared_after_purge_ = prepared_.size();
  }
  auto made = std::make_unique<prepared_step>();
  made->planned = planned;
  made->apron_growth = halo_meter::growth_at(*planned);
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    const task& own = planned->tasks[w];
    made->inputs.emplace_back(own.inputs, own.worker, *workers_[w], roster_, types_,
                              agreed_.transfers);
    made->results.emplace_back(own.results, own.worker, *workers_[w], roster_, types_,
                               agreed_.transfers);
    made->has_inputs = made->has_inputs || !own.inputs.empty();
    made->has_results = made->has_results || !own.results.empty();
  }
  return *(prepared_[planned->id] = std::move(made));
}

void executor::expect(const std::shared_ptr<const step>& coming) {
  meter_.count(*coming, prepare(coming).apron_growth);
  deepest_apron_ = std::max(deepest_apron_, coming->apron_depth);
  for (const auto& on : workers_) on->expect(*coming);
}

const executor::schedule& executor::schedule_for(prepared_step& current, const step& planned,
                                                 const step* next) {
  const std::uint64_t key = next != nullptr ? next->id : 0;
  if (const auto known = current.schedules.find(key); known != current.schedules.end())
    return known->second;
  constexpr std::size_t most_successors = 64;
  if (current.schedules.size() == most_successors) current.schedules.clear();

  const geometry& sizes = planned.launch.value().sizes;
  const double work_of_group =
      operations_[index_of(planned.launch.value().kernel)] *
      static_cast<double>(sizes.local[0] * sizes.local[1] * sizes.local[2]);
  const auto divided = [&](schedule::kind order, const step* during) {
    schedule made;
    for (std::size_t w = 0; w < workers_.size(); ++w) {
      const group_box& part = planned.tasks[w].part;
      const bool is_worth_it =
          during != nullptr && !current.has_results &&
          static_cast<double>(part.count()) * work_of_group >= settings_.least_work_to_overlap;
      made.pieces.push_back(
          is_worth_it ? pieces_of(planned, part, during->tasks[w].inputs, roster_.workers->size())
                      : part_pieces{{}, {part}});
      if (!made.pieces.back().interior.empty()) made.order = order;
    }
    return made;
  };
  schedule made = divided(schedule::kind::edges_first, next);
  if (made.order == schedule::kind::whole && current.has_inputs)
    made = divided(schedule::kind::interior_first, &planned);
  return current.schedules[key] = std::move(made);
}

void executor::hold(const step& needed) {
  for (const auto& on : workers_) {
    if (on->holds(needed)) continue;
    if (slices_ != nullptr) flush();
    complete_inputs();
    on->hold(needed);
  }
}

void executor::run(const command& current, const std::shared_ptr<const step>& next) {
  const step& planned = *current.planned;
  prepared_step& prepared = prepare(current.planned);
  const bool has_sent = std::exchange(sent_ahead_, nullptr) == &planned;
  hold(planned);
  if (next) hold(*next);
  if (!prepared.has_inputs) network_.poll();
  if (part_runner* runner = slices_ != nullptr ? slices_ : current.runner)
    return run_by(*runner, current, prepared, has_sent);
  if (tiles_->can_take(planned)) return tiles_->add(current);
  tiles_->flush();
  write_sources(current);
  if (checker_ != nullptr) {
    workers_.front()->hardware.launch = current.label();
    if (checker_->takes(*workers_.front(), current)) return;
  }
  if (next && tiled_run::can_follow(planned, *next))
    return run_in_tiles(current, prepared, has_sent);

  prepared_step* following = next ? &prepare(next) : nullptr;
  if (following != nullptr && !following->has_inputs) following = nullptr;
  static const schedule nothing_to_launch;
  const schedule& order =
      planned.launch ? schedule_for(prepared, planned, following != nullptr ? next.get() : nullptr)
                     : nothing_to_launch;
  if (order.order == schedule::kind::interior_first) {
    has_sent ? launch(current, order, true) : overlap(prepared, current, order);
  } else if (!has_sent) {
    exchange_inputs(prepared);
  }
  complete_inputs();
  if (prepared.has_results) {
    for (transfer& results : prepared.results) results.prepare_results();
  }
  launch(current, order, false);
  if (following != nullptr && order.order == schedule::kind::edges_first) {
    overlap(*following, current, order);
    sent_ahead_ = next.get();
  }
  if (prepared.has_results) return_results(prepared);
}

void executor::write_sources(const command& current) {
  auto values = current.sources.begin();
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    for (const source_read& read : current.planned->tasks[w].source_reads)
      workers_[w]->write(read.buffer, read.elements, **values++);
  }
}

/// Launches that exchange nothing wait in the runner's line, and not for one another.
void executor::run_by(part_runner& runner, const command& current, prepared_step& prepared,
                      bool has_sent) {
  tiles_->flush();
  if (prepared.has_inputs || prepared.has_results || !current.sources.empty()) runner.flush();
  write_sources(current);
  if (!has_sent) exchange_inputs(prepared);
  complete_inputs();
  if (prepared.has_results) {
    for (transfer& results : prepared.results) results.prepare_results();
  }
  if (current.planned->launch) runner.run(workers_, current);
  if (!prepared.has_results) return;
  runner.flush();
  return_results(prepared);
}

/// One exchange serves the whole run, so nothing is gained by hiding it.
void executor::run_in_tiles(const command& current, prepared_step& prepared, bool has_sent) {
  if (!has_sent) exchange_inputs(prepared);
  complete_inputs();
  tiles_->add(current);
}

void executor::launch(const command& current, const schedule& order, bool interior) {
  const step& planned = *current.planned;
  if (!planned.launch) return;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (planned.tasks[w].part.empty()) continue;
    const part_pieces& pieces = order.pieces[w];
    device_kernel& launched = kernel_for(*workers_[w], current, !pieces.interior.empty());
    for (const group_box& groups :
         interior ? std::span(&pieces.interior, 1) : std::span(pieces.edges))
      run_groups(launched, planned, groups);
    if (interior || (workers_.size() > 1 && !planned.has_one_worker)) workers_[w]->hardware.flush();
  }
}

/// After every kernel so far, and with nothing beside it.
void executor::exchange_inputs(prepared_step& of) {
  if (!of.has_inputs) return;
  for (transfer& inputs : of.inputs) inputs.stage(lane::main);
  start_inputs(of);
}

void executor::start_inputs(prepared_step& of) {
  for (transfer& inputs : of.inputs) bytes_sent_ += inputs.start(network_);
  under_way_ = &of;
}

/// Starts an exchange, and runs the interior beside it. A GPU gets the interior first, so that it
/// is never idle. A CPU device would take the cores that starting the exchange needs.
void executor::overlap(prepared_step& inputs_of, const command& current, const schedule& order) {
  for (transfer& inputs : inputs_of.inputs) inputs.stage(lane::side);
  if (!any_in_host_memory_) launch(current, order, true);
  start_inputs(inputs_of);
  if (any_in_host_memory_) {
    network_.done();
    launch(current, order, true);
  }
}

void executor::complete_inputs() {
  if (under_way_ == nullptr) return;
  if (!network_.done()) {
    // Waiting on MPI spins, and would take a core from a CPU device.
    for (const auto& on : workers_) {
      if (!on->hardware.info().is_gpu) on->hardware.finish();
    }
    for (transfer& inputs : under_way_->inputs) inputs.forward(network_);
    network_.wait();
  }
  for (transfer& inputs : std::exchange(under_way_, nullptr)->inputs) inputs.deliver();
}

void executor::abandon(const std::shared_ptr<const step>& next) {
  std::array<int64_t, 2> least{sent_ahead_ == nullptr ? 1 : 0, next ? 1 : 0};
  network_.least(least);
  const auto [has_none_sent, have_all_next] = least;
  if (has_none_sent != 0 || have_all_next == 0) return;
  if (std::exchange(sent_ahead_, nullptr) == nullptr) exchange_inputs(prepare(next));
  complete_inputs();
}

void executor::return_results(prepared_step& current) {
  for (transfer& results : current.results) results.stage(lane::main);
  for (transfer& results : current.results) bytes_sent_ += results.start(network_);
  network_.wait();
  for (transfer& results : current.results) results.deliver();
}

void executor::review_halos(int64_t launches_planned) {
  finish();
  const int64_t depth = meter_.review(
      network_, measured().busy_seconds / static_cast<double>(workers_.size()), launches_planned);
  if (std::exchange(agreed_.halos.depth, depth) != depth) deepest_apron_ = 0;
}

void executor::flush() {
  tiles_->flush();
  if (slices_ != nullptr) slices_->flush();
}

void executor::finish() {
  flush();
  for (const auto& on : workers_) on->hardware.finish();
}

void executor::catch_up() {
  // A second or two of one core's work.
  constexpr double most_bytes_waiting = 8e9;
  if (tiles_->bytes_waiting() > most_bytes_waiting * roster_.devices.front().compute_units)
    tiles_->flush();
  for (const auto& on : workers_) on->hardware.catch_up();
}

} // namespace dcl
