#include "jobs/program/program.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "core/errors.hpp"
#include "jobs/program/report.hpp"
#include "jobs/program/trace.hpp"
#include "runtime/files/checkpoint/folder.hpp"
#include "runtime/files/io/unfinished_files.hpp"
#include "runtime/platform/comm/clocks.hpp"
#include "runtime/platform/trace/chrome_trace.hpp"
#include "runtime/studies/verify/verifier.hpp"

namespace dcl::program {
namespace {

io::staged_file stage_report(const setup::declarations& declared) {
  return {declared.settings.report, "the report", declared.kept_files()};
}

io::staged_file stage_trace(const setup::declarations& declared) {
  std::vector<std::string> kept = declared.kept_files();
  if (!declared.settings.report.empty()) kept.push_back(declared.settings.report);
  return {declared.settings.trace, "the trace", kept};
}

} // namespace

std::vector<std::string> check_job(const job_description& job, const setup::job_settings& settings,
                                   void (*plan)(class job&)) {
  struct checked {};
  setup::declarations declared(job, settings);
  try {
    declared.run(plan, []() -> session::session& { throw checked{}; });
  } catch (const checked&) { // The `run` block was reached.
  }
  if (declared.has_output()) output::output_target::check(declared.named_output());
  if (!settings.report.empty()) stage_report(declared);
  if (!settings.trace.empty()) stage_trace(declared);
  if (!settings.checkpoints.folder.empty())
    checkpoint::checkpoint_folder::check(settings.checkpoints.folder);
  return declared.warnings();
}

comm::stall_limits stall_limits_of(const setup::job_settings& settings) {
  const setup::checkpoint_settings& saving = settings.checkpoints;
  return {settings.patience, saving.folder.empty() ? HUGE_VAL : saving.time_limit, saving.started};
}

program::program(comm::network& ranks, const job_description& job, job_options options,
                 part_maker make)
    : ranks_(ranks),
      job_(job),
      options_(std::move(options)),
      make_part_(std::move(make)),
      console_(ranks_.rank() == 0, !options_.quiet, options_.shows_progress) {
  trace::copy_text(trace::own_whereabouts->spec, job_.spec_path);
  ranks_.limit_stalls(stall_limits_of(options_.settings));
  comm::before_ending_job = [this] {
    console_.clear_bar();
    io::remove_unfinished_files();
  };
}

program::~program() { comm::before_ending_job = nullptr; }

void program::run(void (*plan)(job&), const std::exception_ptr& bad_options) try {
  if (bad_options) std::rethrow_exception(bad_options);
  if (const setup::run_mode mode = options_.settings.mode;
      mode == setup::run_mode::tune || mode == setup::run_mode::sample_power) {
    trial_runs& trials = trials_.emplace(ranks_, job_, options_.settings, console_, plan);
    return mode == setup::run_mode::tune ? trials.tune() : trials.sample_power();
  }
  declared_.emplace(job_, options_.settings);
  // The report is staged again at the end, so that a job which is killed leaves no draft of it.
  if (writes_report()) stage_report(*declared_);
  if (!options_.settings.trace.empty()) prepare_trace();
  const setup::run_figures own = run_plan(plan);
  ranks_.recorded.stop();
  conclude(gather_figures(ranks_, own));
} catch (const comm::peer_failure& other) {
  ranks_.end_job(other.reported);
} catch (const std::exception& error) {
  ranks_.end_job(first_failure(error));
}

failure program::first_failure(const std::exception& error) try {
  // A run_error may be one rank's alone.
  const bool is_in_spec = dynamic_cast<const user_error*>(&error) != nullptr &&
                          dynamic_cast<const run_error*>(&error) == nullptr;
  if (run_ && is_in_spec) run_->wind_down();
  if (run_) run_->on.plan.steps.print_waiting_lines();
  return describe_failure(error, job_.spec_path, job_.spec_text);
} catch (const comm::peer_failure& other) {
  return other.reported;
} catch (const std::exception& earlier) {
  return describe_failure(earlier, job_.spec_path, job_.spec_text);
}

bool program::writes_report() const {
  return ranks_.rank() == 0 && !options_.settings.report.empty();
}

void program::prepare_trace() {
  if (ranks_.rank() == 0) stage_trace(*declared_);
  ranks_.recorded.want_timeline(
      std::max<std::size_t>(options_.settings.trace_limit / ranks_.size(), 1));
  first_clock_ahead_ = first_clock_ahead(ranks_);
}

void program::write_trace(double seconds) {
  std::vector<trace::rank_timeline> timelines = gather_timelines(ranks_, first_clock_ahead_);
  if (ranks_.rank() != 0) return;
  if (std::ranges::any_of(timelines, &trace::rank_timeline::is_cut_short)) {
    console_.inform(
        fmt::format("dcl: the trace ends early, at its --trace-limit of {}\n",
                    counted(static_cast<int64_t>(options_.settings.trace_limit), "event")));
  }
  io::staged_file staged = stage_trace(*declared_);
  std::ofstream file(staged.draft(), std::ios::binary);
  trace::write_chrome_trace(file, {seconds, options_.settings.trace_limit}, std::move(timelines));
  if (!file.flush()) {
    throw run_error(fmt::format("cannot write the trace {}: {}", options_.settings.trace,
                                std::strerror(errno)));
  }
  staged.publish();
}

setup::run_figures program::run_plan(void (*plan)(job&)) try {
  declared_->run(plan, [&]() -> session::session& {
    live::live_run& run = run_.emplace(ranks_, *declared_, console_);
    if (auto own = make_part_(run)) parts_.push_back(std::move(own));
    if (options_.settings.mode == setup::run_mode::verify)
      parts_.push_back(std::make_unique<verify::verifier>(run.on));
    for (const auto& part : parts_) run.on.plan.add_part(*part);
    run.start();
    return run.on.plan;
  });
  return run_->finish();
} catch (const setup::run_ended& early) {
  return run_->figures(early.how);
}

void program::conclude(const std::vector<setup::run_figures>& figures) {
  const setup::run_figures& first = figures.front();
  const bool has_run = first.how != setup::run_figures::outcome::finished_before;
  if (writes_report() && (has_run || !std::filesystem::exists(options_.settings.report)))
    stage_report(*declared_).publish(report_json(job_, options_.settings, figures));
  if (has_run && !options_.settings.trace.empty()) write_trace(seconds_of(figures));
  if (has_run) {
    if (options_.settings.mode != setup::run_mode::verify)
      console_.inform(closing_summary(figures));
    if (options_.quiet && options_.settings.strict) console_.warn(memory_note(figures));
  } else {
    console_.warn(
        fmt::format("dcl: the job has already finished{}\nTo run it afresh, remove {}.\n",
                    job_.has_output ? ", and its output is " + options_.settings.output : "",
                    options_.settings.checkpoints.folder));
  }
  const bool has_stopped = first.how == setup::run_figures::outcome::stopped;
  if (has_stopped) run_->abandon();
  // The order to end interrupts any wait, so it must find every rank past its last transfer.
  ranks_.barrier();
  // A session that has been left in mid-run cannot be destroyed.
  if (has_stopped) {
    ranks_.end_job({exit_code::stopped,
                    fmt::format("dcl: stopped at {}. The same command goes on from there.\n",
                                first.last_checkpoint)});
  }
}

} // namespace dcl::program
