#include "runtime/execution/executor/executor.hpp"

#include <algorithm>

namespace dcl::executor {
namespace {

using commands::inputs_state;

worker_list open_workers(const device_table& devices, const executor_settings& settings,
                         trace::recorder& recorded) {
  worker_list workers;
  for (backend::device_info described : devices.devices) {
    described.shows_units = settings.counts_throughput;
    described.can.has_graphs = described.can.has_graphs && settings.uses_graphs;
    workers.push_back(std::make_unique<worker>(described, limits_of(described, settings.storage),
                                               recorded, static_cast<int>(workers.size())));
  }
  return workers;
}

worker_list workers_beside(const worker_list& others, trace::recorder& recorded) {
  worker_list workers;
  for (const auto& on : others)
    workers.push_back(std::make_unique<worker>(*on, recorded, static_cast<int>(workers.size())));
  return workers;
}

std::deque<peer_link> links_of(const worker_list& workers, comm::transport& ranks) {
  std::deque<peer_link> links;
  for (const auto& on : workers) links.emplace_back(on->device, ranks);
  return links;
}

commands::target target_of(const device_table& devices, const executor_settings& settings,
                           const agreed_settings& agreed, const agreed_routes& routes) {
  commands::target on{{}, {}};
  for (const device_table::entry& each : devices.entries)
    on.workers.push_back({each.rank, each.local_id});
  for (const backend::device_info& own : devices.devices) {
    on.is_host_addressable.push_back(own.can.host_addressable);
    on.has_graphs.push_back(own.can.has_graphs);
  }
  on.route_between = std::bind_front(&agreed_routes::between, routes);
  on.all_are_peers = routes.all_are_peers;
  on.has_device_mpi = routes.has_device_mpi;
  on.longest_device_message = settings.longest_device_message;
  on.least_work_to_overlap = settings.least_work_to_overlap;
  if (agreed.all_stage_messages) on.longest_whole_message = settings.longest_staged_message;
  on.has_collectives = agreed.has_collectives;
  return on;
}

} // namespace

executor::executor(comm::transport& ranks, device_table devices, executor_settings settings,
                   const timings::history& known)
    : transport_(ranks),
      devices_(std::move(devices)),
      settings_(settings),
      known_(known),
      agreed_(agree_on(ranks, devices_, settings)),
      workers_(open_workers(devices_, settings, ranks.recorded)),
      links_(links_of(workers_, ranks)),
      routes_(agree_on_routes(ranks, devices_, workers_, links_, agreed_.route)),
      lists_(target_of(devices_, settings, agreed_, routes_)),
      tiles_(workers_, agreed_.halos.tile_bytes, agreed_.tunes_tiles) {}

executor::executor(comm::transport& ranks, const executor& other)
    : transport_(ranks),
      devices_(other.devices_),
      settings_(other.settings_),
      known_(other.known_),
      agreed_(other.agreed_),
      workers_(workers_beside(other.workers_, ranks.recorded)),
      links_(links_of(workers_, ranks)),
      lists_(target_of(devices_, settings_, agreed_, routes_)),
      tiles_(workers_, 0, false) {
  agreed_.halos = {.allows_cyclic_cuts = false, .limits = agreed_.halos.limits};
  agreed_.tunes_halos = settings_.forms.specialises = false;
}

void executor::add_buffer(const type& element, int64_t elements) {
  flush();
  lists_.on.elements.push_back(element);
  for (const auto& on : workers_) on->add_buffer(element, elements);
}

void executor::add_kernel(const source_description& source, const kernel_description& described,
                          double operations) {
  flush();
  lists_.on.operations.push_back(operations);
  has_guarded_kernels_ = has_guarded_kernels_ || has_guards(described);
  // One that comes in mid-run is about to be launched, which builds the form that is needed.
  const bool is_built_ahead = transport_.recorded.timeline().started == 0;
  for (const auto& on : workers_) {
    kernels::kernel_set& added =
        on->kernels.emplace_back(on->device, source, described, settings_.forms, known_);
    if (is_built_ahead && (!devices_.has_reserve || on == workers_.front()))
      added.as_written(devices_.workers->size() == 1 || devices_.has_reserve);
  }
}

void executor::expect(const std::shared_ptr<const planner::step>& coming) {
  for (const auto& on : workers_) on->expect(*coming);
}

void executor::deliver_inputs(const planner::step& of) {
  queue_.issue(lower_inputs(lists_.layout_of(of), inputs_, lists_.on), {}, nullptr);
  inputs_ = inputs_state::delivered;
}

void executor::let_go_of_memory(const planner::step& current) {
  flush();
  if (inputs_ == inputs_state::in_flight) deliver_inputs(current);
}

bool executor::may_shed(const planner::step& current) const {
  return std::ranges::any_of(workers_, [&](const auto& on) { return on->may_shed(current); });
}

void executor::shed(std::span<const planner::step* const> coming) {
  for (const auto& on : workers_) on->shed(coming, [&] { let_go_of_memory(*coming.front()); });
}

void executor::hold(const planner::step& needed, const planner::step& current) {
  for (const auto& on : workers_) {
    if (on->holds(needed)) continue;
    let_go_of_memory(current);
    on->hold(needed);
  }
}

void executor::run(const invocation& current, const planner::step* next) {
  const planner::step& planned = *current.planned;
  // After a breach, a later kernel could crash or loop on wrong values, and hide the cause.
  if (was_guarded_) check_promises();
  was_guarded_ = has_guarded_kernels_ &&
                 std::ranges::any_of(planned.tasks,
                                     [](const planner::task& own) { return !own.guarded.empty(); });
  hold(planned, planned);
  if (next != nullptr) hold(*next, planned);
  launch_runner* runner = current.runner;
  if (runner == nullptr && default_runner_->takes(planned, next)) runner = default_runner_;
  const commands::command_list& list = lists_.list_for(planned, inputs_, next, runner != nullptr);
  // A step that exchanges nothing would never hear of another rank's failure.
  if (lists_.layout_of(planned).inputs.empty()) transport_.poll();
  if (runner != last_runner_ || list.moves_data) flush();
  last_runner_ = runner;
  inputs_ = list.starts_next ? inputs_state::in_flight : inputs_state::not_started;
  queue_.issue(list, current, runner);
}

void executor::abandon(const planner::step* next) {
  std::array<int64_t, 2> least{inputs_ == inputs_state::in_flight ? 0 : 1, next != nullptr ? 1 : 0};
  transport_.least(least);
  const auto [has_none_started, have_all_next] = least;
  if (has_none_started == 0 && have_all_next != 0) deliver_inputs(*next);
  close_links();
}

void executor::close_links() {
  if (routes_.peers.empty()) return;
  finish_all(workers_);
  for (peer_link& link : links_) link.close();
}

void executor::flush() {
  if (last_runner_ != nullptr) last_runner_->flush();
}

void executor::check_promises() {
  // A runner that holds launches back may have a guarded one, or a thread that uses the device.
  if (!has_guarded_kernels_ &&
      std::ranges::none_of(workers_, [](const auto& on) { return on->breaches.has_unchecked(); }))
    return;
  flush();
  for (const auto& on : workers_) on->breaches.check();
}

void executor::finish() {
  flush();
  finish_all(workers_);
}

void executor::catch_up() {
  // A second or two of one core's work.
  constexpr double most_bytes_waiting = 8e9;
  if (tiles_.bytes_waiting() > most_bytes_waiting * devices_.devices.front().compute_units)
    tiles_.flush();
  for (const auto& on : workers_) on->device.catch_up();
}

} // namespace dcl::executor
