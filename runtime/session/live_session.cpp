#include "runtime/session/live_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/session/background.hpp"
#include "runtime/session/checkpoints.hpp"
#include "runtime/session/job_meter.hpp"
#include "runtime/session/shared_history.hpp"
#include "runtime/session/steering.hpp"
#include "runtime/verify/verifier.hpp"

namespace dcl {

namespace {

device_wishes wishes_of(const declarations& declared) {
  const job_settings& settings = declared.settings;
  const bool counts_work = !settings.power_samples.empty() ||
                           (settings.is_forecast && (settings.power.gpu || settings.power.cpu));
  const bool needs_one = settings.verifies || settings.tune_seconds > 0 || counts_work;
  device_wishes wishes{.kinds = settings.devices,
                       .equal_weights = settings.fixed_plan,
                       .most_devices = needs_one ? 1 : most_workers_in_rank,
                       .has_stand_in_gpu = settings.has_stand_in_gpu};
  const form_rules& forms = settings.tuning.forms;
  if (forms.width) wishes.setting = fmt::format(", at width {}", *forms.width);
  if (!needs_one && !settings.fixed_plan && !settings.is_forecast &&
      (forms.relaxes_bits || std::ranges::any_of(declared.described.kernels, is_portable))) {
    std::vector<std::string>& extensions = wishes.reserve.emplace();
    for (const source_description& source : declared.described.sources)
      extensions.insert(extensions.end(), source.extensions.begin(), source.extensions.end());
  }
  return wishes;
}

} // namespace

live_parts::live_parts(network& ranks, const declarations& declared, observer& listener)
    : known_(history_of_job(ranks, declared.described, declared.settings, listener)),
      executor_(ranks, choose_devices(ranks, wishes_of(declared)), declared.settings.tuning,
                known_),
      post_(ranks, executor_.workers()) {}

live_session::live_session(network& ranks, const declarations& declared, observer& listener)
    : live_parts(ranks, declared, listener),
      session(declared, listener, executor_, post_, declared.where),
      ranks_(ranks) {
  const std::set<std::string> models = executor_.workers().models();
  if (models.size() > 1 && !declared.settings.tuning.forms.relaxes_bits) {
    listener.warn(
        fmt::format("dcl: warning: the job runs on both {} and {}, which may round differently\n",
                    *models.begin(), *models.rbegin()));
  }
  const std::vector<roster::entry>& workers = executor_.workers().entries;
  const auto gpus = std::ranges::count(workers, true, &roster::entry::is_gpu);
  const job_settings& settings = declared.settings;
  if (settings.tuning.forms.aims_at_energy && gpus > 0 && gpus < std::ssize(workers) &&
      !(settings.power.gpu && settings.power.cpu)) {
    listener.warn(
        "dcl: warning: dispatch aims at time, as energy takes a --machine with 'power.gpu' and "
        "'power.cpu'\n");
  }
}

live_session::~live_session() = default;

void live_session::start() {
  // Choosing devices was collective, so every rank has opened the inputs by now.
  declared_.files.require_unchanged();
  if (!declared_.settings.checkpoints.folder.empty())
    checkpoints_ = std::make_unique<checkpoints>(ranks_, declared_, executor_, steps_, observer_);
  if (declared_.has_output()) {
    output_.emplace(ranks_, declared_.named_output(), declared_.parameter_values,
                    checkpoints_ ? std::optional(checkpoints_->output_so_far()) : std::nullopt);
  }
  if (checkpoints_ && checkpoints_->is_ending()) throw run_ended{checkpoints_->finish(&*output_)};
  ranks_.first_on_node_first([this] { add_kernels(); });
  if (declared_.settings.verifies) start_verifying();
  if (checkpoints_) checkpoints_->start(state_, output_ ? &*output_ : nullptr);
  if (!verifier_) {
    steering_ = std::make_unique<steering>(ranks_, declared_, executor_, steps_, known_);
    steps_.after_step = [this] { after_step(); };
  }
  build_seconds_at_start_ = executor_.measured().build_seconds;
  if (declared_.settings.meters_energy)
    meter_ = std::make_unique<job_meter>(ranks_, executor_.workers());
  ranks_.recorded.start();
  started_ = std::chrono::steady_clock::now();
}

void live_session::start_verifying() {
  if (ranks_.size() > 1)
    throw input_error("a job is verified on one rank, which stands for any number");
  verifier_ = std::make_unique<verifier>(
      declared_.described,
      [this](buffer_id id) {
        return verifier::known_buffer{steps_[id].element, steps_[id].extents};
      },
      [this](const std::string& text) { observer_.warn(text); });
  for (std::size_t i = 0; i < launchers_.size(); ++i)
    verifier_->add_kernel(*declared_.kernels[i].described, launchers_[i].function());
  executor_.check_with(*verifier_);
}

double live_session::seconds_so_far() const {
  const std::chrono::duration<double> elapsed =
      ended_.value_or(std::chrono::steady_clock::now()) - *started_;
  return elapsed.count();
}

void live_session::after_step() {
  if (background_) background_->between_steps();
  if (declared_.settings.report.empty()) return;
  if (const double at = seconds_so_far() - seconds_building_; progress_.is_due(at)) note_progress();
}

void live_session::note_progress() {
  kernel_total done;
  const std::size_t devices = executor_.workers().local.size();
  for (std::size_t place = 0; place < devices; ++place)
    done += sum_of(executor_.device_at(place).totals());
  const executor::figures own = executor_.measured();
  seconds_building_ = own.build_seconds - build_seconds_at_start_;
  const rank_activity& activity = ranks_.recorded.activity();
  // A CPU in reserve is not expected to be busy.
  const double counted = executor_.workers().has_reserve ? 1 : static_cast<double>(devices);
  progress_sample now{std::max(seconds_so_far() - seconds_building_, progress_.samples().back().at),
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

void live_session::run_block(const background_block& block, const block_body& body, place& where) {
  // A checkpoint lies inside a block only if that was run in order.
  if (!steering_ || !declared_.settings.has_background || state_.is_seeking())
    return session::run_block(block, body, where);
  if (!background_) {
    background_ = std::make_unique<background>(
        background::foreground{ranks_, executor_, steps_, data_of_, is_away_,
                               output_ ? &*output_ : nullptr},
        declared_, observer_);
  }
  background_->add(block, body, steering_->shares_for_background());
}

void live_session::wait_for(const void* cell) {
  if (background_) background_->wait_for_variable(cell);
}

void live_session::bring_back(buffer name) { background_->bring_back(name); }

void live_session::wind_down() {
  if (!background_ || steps_.has_failed_step()) return;
  steps_.at_mark = [](const pipeline::mark&) {};
  background_->wind_down();
}

void live_session::hand_over() {
  steps_.drain();
  executor_.flush();
  for (std::size_t place = 0; place < executor_.workers().local.size(); ++place)
    executor_.device_at(place).flush();
}

void live_session::go_away() {
  if (background_) background_->go_away();
  away_since_ = clock_now();
}

void live_session::come_back() {
  ranks_.recorded.did_host_work(away_since_);
  if (background_) background_->come_back();
}

void live_session::mark() {
  if (!checkpoints_) return;
  pipeline::mark& added = steps_.add_mark(data_of_);
  state_.describe(added.place);
  if (background_) background_->add_to(added, state_);
}

void live_session::catch_up() {
  steps_.drain();
  executor_.finish();
}

run_figures live_session::finish() {
  if (background_) background_->wait_for_all();
  if (output_) output_->write_all();
  catch_up();
  ranks_.barrier();
  ended_ = std::chrono::steady_clock::now();
  if (background_) background_->add_activity();
  ranks_.recorded.stop();
  if (meter_) meter_->stop();
  if (verifier_) observer_.warn(verifier_->conclude());
  const history findings = steering_ ? steering_->conclude() : history{};
  auto how = run_figures::outcome::finished;
  if (checkpoints_) {
    how = checkpoints_->finish(output_ ? &*output_ : nullptr);
  } else if (output_) {
    output_->publish();
  }
  add_to_history(ranks_, findings, declared_.settings, observer_);
  return figures(how);
}

run_figures live_session::figures(run_figures::outcome how) {
  run_figures all{how, 0, steps_.launches(), steps_.launches_planned(), executor_.measured()};
  for (const device_info& own : executor_.workers().devices) all.device_names.push_back(own.name);
  all.by_device = executor_.kernels_by_device();
  all.forms = executor_.forms_used();
  if (background_) background_->add_figures(all);
  if (background_ && !ended_) background_->add_activity();
  if (started_) {
    all.seconds = seconds_so_far() - (all.own.build_seconds - build_seconds_at_start_);
    note_progress();
  }
  all.progress = progress_.samples();
  all.uncut = uncut_;
  if (steering_) steering_->add_figures(all);
  for (const roster::entry& worker : executor_.workers().entries)
    all.workers.emplace_back(worker.rank, worker.model);
  all.activity = ranks_.recorded.activity();
  if (meter_) all.energy = meter_->stop();
  if (output_ && how == run_figures::outcome::finished) all.output = declared_.settings.output;
  all.has_resumed = how == run_figures::outcome::finished_before;
  if (checkpoints_) checkpoints_->add_figures(all);
  return all;
}

void live_session::write(buffer /*named*/, buffer_id data, span elements, const shape& extents,
                         const std::string& dataset, bool as_frame) {
  if (!output_) return;
  steps_.drain();
  if (background_) background_->wait_for_dataset(dataset);
  output& file = *output_;
  file.begin(dataset, steps_[data].element, extents, as_frame);
  steps_.collect(data, elements, [&](const region& portion, const std::byte* bytes) {
    const instant since = clock_now();
    file.write(portion.shifted(-elements.begin), bytes);
    ranks_.recorded.did_io("store", since, portion.count() * steps_[data].element.bytes);
  });
}

void live_session::write(scalar type, number value, const std::string& dataset, bool as_frame) {
  std::array<std::byte, 8> bytes{};
  encode(type, value, bytes.data());
  if (!output_) return;
  steps_.drain();
  if (background_) background_->wait_for_dataset(dataset);
  output& file = *output_;
  file.begin(dataset, scalar_type(type), {}, as_frame);
  if (ranks_.rank() == 0) file.write(span{0, 1}, bytes.data());
}

number live_session::summarise(summary::kind wanted, buffer of, const region& elements) {
  return summarise_among(ranks_, wanted, of, elements);
}

} // namespace dcl
