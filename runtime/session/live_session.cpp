#include "runtime/session/live_session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/session/checkpoints.hpp"
#include "runtime/session/dispatching.hpp"
#include "runtime/session/job_meter.hpp"
#include "runtime/session/shared_history.hpp"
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
      session(declared, listener, executor_, post_),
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
  if (!declared_.settings.checkpoints.folder.empty())
    checkpoints_ = std::make_unique<checkpoints>(ranks_, declared_, executor_, steps_, observer_);
  if (declared_.has_output()) {
    output_.emplace(ranks_, declared_.settings.output, declared_.kept_from_output(),
                    declared_.parameter_values,
                    checkpoints_ ? std::optional(checkpoints_->output_so_far()) : std::nullopt);
  }
  build_kernels();
  if (declared_.settings.verifies) start_verifying();
  if (checkpoints_) checkpoints_->start(state_, output_ ? &*output_ : nullptr);
  if (!verifier_) start_dispatching();
  build_seconds_at_start_ = executor_.measured().build_seconds;
  if (declared_.settings.meters_energy)
    meter_ = std::make_unique<job_meter>(ranks_, executor_.workers());
  ranks_.recorded.start();
  started_ = std::chrono::steady_clock::now();
}

/// One rank of each node builds first, and the others then find the result in the driver's cache.
void live_session::build_kernels() {
  for (const bool is_first : {true, false}) {
    if (is_first == (ranks_.rank_on_node() == 0)) add_kernels();
    ranks_.barrier();
  }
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

void live_session::start_dispatching() {
  dispatching_ = std::make_unique<dispatching>(ranks_, declared_, executor_, steps_, known_);
  steps_.shares_for = [this](const launch_request& request,
                             const std::vector<std::byte>& arguments) {
    return dispatching_->shares_for(request, arguments);
  };
}

void live_session::mark() {
  if (checkpoints_) state_.describe(steps_.add_mark(data_of_));
}

void live_session::catch_up() {
  steps_.drain();
  executor_.finish();
}

run_figures live_session::finish() {
  catch_up();
  ranks_.barrier();
  ended_ = std::chrono::steady_clock::now();
  ranks_.recorded.stop();
  if (meter_) meter_->stop();
  if (verifier_) observer_.warn(verifier_->conclude());
  const history findings = dispatching_ ? dispatching_->conclude() : history{};
  if (checkpoints_) checkpoints_->close();
  if (output_) output_->publish();
  if (checkpoints_) checkpoints_->mark_finished();
  add_to_history(ranks_, findings, declared_.settings, observer_);
  return figures(run_figures::outcome::finished);
}

run_figures live_session::figures(run_figures::outcome how) const {
  run_figures all{how, 0, steps_.launches(), steps_.launches_planned(), executor_.measured()};
  if (started_) {
    const std::chrono::duration<double> elapsed =
        ended_.value_or(std::chrono::steady_clock::now()) - *started_;
    all.seconds = elapsed.count() - (all.own.build_seconds - build_seconds_at_start_);
  }
  for (const device_info& own : executor_.workers().devices) all.device_names.push_back(own.name);
  all.kernels = executor_.kernels();
  all.forms = executor_.forms_used();
  if (dispatching_) all.decisions = dispatching_->decisions();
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
  output& file = *output_;
  file.begin(dataset, scalar_type(type), {}, as_frame);
  if (ranks_.rank() == 0) file.write(span{0, 1}, bytes.data());
}

number live_session::summarise(summary::kind wanted, buffer of, const region& elements) {
  summary taken(wanted, steps_[data_of(of)].element.component);
  steps_.summarise(data_of(of), elements, taken);
  wanted == summary::kind::sum ? ranks_.sum(taken.words()) : ranks_.least(taken.words());
  return taken.result();
}

} // namespace dcl
