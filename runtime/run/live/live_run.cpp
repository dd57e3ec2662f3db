#include "runtime/run/live/live_run.hpp"

#include "runtime/run/live/memory_excess.hpp"

#include "runtime/run/live/checkpoints.hpp"
#include "runtime/run/live/job_meter.hpp"
#include "runtime/run/setup/shared_history.hpp"

namespace dcl::live {

live_run::live_run(comm::network& ranks, const setup::declarations& declared, setup::observer& user)
    : on(ranks, declared, user), settings_(declared.settings) {}

live_run::~live_run() = default;

void live_run::start() {
  session::session& plan = on.plan;
  const setup::declarations& declared = plan.declared;
  // Choosing devices was collective, so every rank has opened the inputs by now.
  declared.files.require_unchanged();
  if (!settings_.checkpoints.folder.empty()) checkpoints_ = std::make_unique<checkpoints>(on);
  if (declared.has_output()) {
    output_.emplace(on.ranks, declared.named_output(), declared.parameter_values,
                    checkpoints_ ? std::optional(checkpoints_->output_so_far()) : std::nullopt);
  }
  if (checkpoints_ && checkpoints_->is_ending())
    throw setup::run_ended{checkpoints_->finish(results())};
  on.ranks.first_on_node_first([&] { plan.add_kernels(); });
  if (settings_.mode == setup::run_mode::run) {
    policies_ = std::make_unique<policies::policy_set>(on.ranks, declared, on.devices, plan.steps,
                                                       on.known);
  }
  if (policies_ && settings_.has_background) {
    background_ = std::make_unique<background::background>(on, *policies_, results());
    plan.add_part(*background_);
  }
  if (checkpoints_) checkpoints_->start(results(), background_.get());
  plan.add_part(*this);
  build_seconds_at_start_ = on.devices.measured().build_seconds;
  if (settings_.meters_energy) meter_ = std::make_unique<job_meter>(on.ranks, on.devices.workers());
  on.ranks.recorded.start();
  started_ = trace::clock_now();
  plan.tell(&session::session_part::begin);
}

double live_run::seconds_so_far() const {
  return 1e-9 * static_cast<double>((ended_ ? *ended_ : trace::clock_now()) - started_.value());
}

void live_run::after_step() {
  if (settings_.report.empty()) return;
  if (const double at = seconds_so_far() - seconds_building_; progress_.is_due(at)) note_progress();
}

void live_run::note_progress() {
  trace::kernel_total done;
  const std::size_t devices = on.devices.workers().local.size();
  for (std::size_t id = 0; id < devices; ++id)
    done += trace::sum_of(on.devices.device_at(id).totals());
  const executor::executor::figures own = on.devices.measured();
  seconds_building_ = own.build_seconds - build_seconds_at_start_;
  const trace::rank_activity& activity = on.ranks.recorded.activity();
  // A CPU in reserve is not expected to be busy.
  const double counted = on.devices.workers().has_reserve ? 1 : static_cast<double>(devices);
  trace::progress_sample now{
      std::max(seconds_so_far() - seconds_building_, progress_.samples().back().at),
      done.seconds / counted,
      done.streaming_seconds / counted,
      activity.wait_seconds,
      activity.io_seconds,
      activity.host_seconds,
      static_cast<double>(activity.messages_sent),
      static_cast<double>(own.bytes_sent)};
  if (background_) background_->add_progress(now);
  progress_.add(now);
}

void live_run::store(const session::store_request& request) {
  if (!output_) return;
  output::output& file = *output_;
  on.plan.steps.drain();
  file.begin(request.dataset, request.element, request.extents, request.as_frame);
  on.plan.collect(request, [&](const regions::region& portion, const std::byte* bytes) {
    const trace::instant since = trace::clock_now();
    file.write(portion, bytes);
    on.ranks.recorded.did_io("store", since, portion.count() * request.element.bytes);
  });
}

void live_run::wind_down() {
  if (background_ && !on.plan.steps.has_failed_step()) background_->wind_down();
}

void live_run::go_away() {
  if (background_) background_->go_away();
  device::return_to_host_program();
  away_since_ = trace::clock_now();
}

void live_run::come_back() {
  on.ranks.recorded.did_host_work(away_since_);
  if (background_) background_->come_back();
}

setup::run_figures live_run::finish() {
  on.plan.tell(&session::session_part::end);
  if (output_) output_->write_all();
  on.finish_steps();
  on.ranks.barrier();
  ended_ = trace::clock_now();
  if (background_) background_->add_activity();
  on.ranks.recorded.stop();
  if (meter_) meter_->stop();
  on.devices.close_links();
  on.ranks.barrier();
  on.plan.tell(&session::session_part::conclude);
  const timings::history findings = policies_ ? policies_->conclude() : timings::history{};
  auto how = setup::run_figures::outcome::finished;
  if (checkpoints_) {
    how = checkpoints_->finish(results());
  } else if (output_) {
    output_->publish();
  }
  add_to_history(on.ranks, findings, settings_, on.plan.user);
  return figures(how);
}

setup::run_figures live_run::figures(setup::run_figures::outcome how) {
  const executor::executor& devices = on.devices;
  const pipeline::pipeline& steps = on.plan.steps;
  setup::run_figures all{how, 0, steps.launches(), steps.launches_planned(), devices.measured()};
  for (const backend::device_info& own : devices.workers().devices)
    all.device_names.push_back(own.name);
  all.backend = devices.workers().devices.front().backend;
  all.routes = devices.routes().names;
  all.by_device = devices.kernels_by_device();
  all.forms = devices.forms_used();
  if (background_) background_->add_figures(all);
  if (background_ && !ended_) background_->add_activity();
  if (started_) {
    all.seconds = seconds_so_far() - (all.own.build_seconds - build_seconds_at_start_);
    note_progress();
  }
  all.progress = progress_.samples();
  all.uncut = on.plan.uncut;
  const std::vector<worker_id>& local = devices.workers().local;
  for (std::size_t own = 0; own < local.size() && all.memory_excess.empty(); ++own)
    all.memory_excess = memory_excess(on.devices.worker_at(own).peak(), steps.state(), local[own]);
  for (const kernels::kernel_set& kernel : on.devices.worker_at(0).kernels) {
    // Those that dcl writes have no variants.
    if (kernel.described().variants)
      all.pointers[kernel.described().name] = standings_of(kernel.described());
  }
  if (policies_) policies_->add_figures(all);
  for (const executor::device_table::entry& worker : devices.workers().entries)
    all.workers.emplace_back(worker.rank, worker.model);
  all.activity = on.ranks.recorded.activity();
  if (meter_) all.energy = meter_->stop();
  if (output_ && how == setup::run_figures::outcome::finished) all.output = settings_.output;
  all.has_resumed = how == setup::run_figures::outcome::finished_before;
  if (checkpoints_) checkpoints_->add_figures(all);
  return all;
}

} // namespace dcl::live
