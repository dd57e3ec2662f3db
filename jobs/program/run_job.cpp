// The life of one rank of a built program.
#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "core/errors.hpp"
#include "jobs/program/console.hpp"
#include "jobs/program/forecast_job.hpp"
#include "jobs/program/options.hpp"
#include "jobs/program/report.hpp"
#include "jobs/program/signals.hpp"
#include "jobs/program/trace.hpp"
#include "jobs/program/trial_runs.hpp"
#include "runtime/checkpoint/folder.hpp"
#include "runtime/network/clocks.hpp"
#include "runtime/trace/chrome_trace.hpp"

namespace dcl {
namespace {

/// Help must work where MPI cannot start, as on a login node, so the launcher's word is taken.
bool is_first_rank_by_environment() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return std::string_view(rank) == "0";
  }
  return true;
}

staged_file stage_report(const job_options& options, const declarations& declared) {
  return {options.settings.report, "the report", declared.kept_files()};
}

staged_file stage_trace(const job_options& options, const declarations& declared) {
  std::vector<std::string> kept = declared.kept_files();
  if (!options.settings.report.empty()) kept.push_back(options.settings.report);
  return {options.settings.trace, "the trace", kept};
}

/// All that can be checked with no device and no other rank.
int check_job(const job_description& job, const job_options& options,
              void (*plan)(class job&)) try {
  struct checked {};
  declarations declared(job, options.settings);
  try {
    declared.run(plan, []() -> session& { throw checked{}; });
  } catch (const checked&) {
    for (const std::string& warning : declared.warnings()) fmt::print(stderr, "{}", warning);
  }
  const job_settings& settings = options.settings;
  if (declared.has_output())
    staged_file(settings.output, "the output", declared.kept_from_output());
  if (!options.settings.report.empty()) stage_report(options, declared);
  if (!settings.trace.empty()) stage_trace(options, declared);
  if (!settings.checkpoints.folder.empty()) checkpoint_folder::check(settings.checkpoints.folder);
  return exit_code::done;
} catch (const std::exception& error) {
  const failure described = describe_failure(error, job.spec_path, job.spec_text);
  fmt::print(stderr, "{}", described.text);
  return described.code;
}

/// Its members outlive any exception, which `network::end_job` then ends the process over.
class program {
public:
  program(const job_description& job, job_options options)
      : job_(job), options_(std::move(options)), console_(ranks_.rank() == 0, !options_.quiet) {}

  void run(void (*plan)(job&), const std::exception_ptr& bad_options) try {
    if (bad_options) std::rethrow_exception(bad_options);
    if (options_.settings.tune_seconds > 0 || !options_.settings.power_samples.empty()) {
      trial_runs& trials = trials_.emplace(ranks_, job_, options_.settings, console_, plan);
      return options_.settings.tune_seconds > 0 ? trials.tune() : trials.sample_power();
    }
    declared_.emplace(job_, options_.settings);
    // The report is staged again at the end, so that a job which is killed leaves no draft of it.
    if (writes_report()) stage_report(options_, *declared_);
    if (!options_.settings.trace.empty()) prepare_trace();
    const run_figures own = run_plan(plan);
    ranks_.recorded.stop();
    conclude(gather_figures(ranks_, own));
  } catch (const peer_failure& other) {
    end(other.reported);
  } catch (const std::exception& error) {
    if (session_) session_->print_waiting_lines();
    end(describe_failure(error, job_.spec_path, job_.spec_text));
  }

private:
  [[nodiscard]] bool writes_report() const {
    return ranks_.rank() == 0 && !options_.settings.report.empty();
  }

  void prepare_trace() {
    if (ranks_.rank() == 0) stage_trace(options_, *declared_);
    ranks_.recorded.want_timeline(
        std::max<std::size_t>(options_.settings.trace_limit / ranks_.size(), 1));
    first_clock_ahead_ = first_clock_ahead(ranks_);
  }

  void write_trace(double seconds) {
    std::vector<rank_timeline> timelines = gather_timelines(ranks_, first_clock_ahead_);
    if (ranks_.rank() != 0) return;
    if (std::ranges::any_of(timelines, &rank_timeline::is_cut_short)) {
      console_.inform(
          fmt::format("dcl: the trace ends early, at its --trace-limit of {}\n",
                      counted(static_cast<int64_t>(options_.settings.trace_limit), "event")));
    }
    staged_file staged = stage_trace(options_, *declared_);
    std::ofstream file(staged.draft(), std::ios::binary);
    write_chrome_trace(file, {seconds, options_.settings.trace_limit}, std::move(timelines));
    if (!file.flush()) {
      throw run_error(fmt::format("cannot write the trace {}: {}", options_.settings.trace,
                                  std::strerror(errno)));
    }
    staged.publish();
  }

  run_figures run_plan(void (*plan)(job&)) try {
    declared_->run(plan, [&]() -> session& {
      session_.emplace(ranks_, *declared_, console_);
      explain_crashes();
      return *session_;
    });
    return session_->finish();
  } catch (const run_ended& early) {
    return session_->figures(early.how);
  }

  void conclude(const std::vector<run_figures>& figures) {
    const run_figures& first = figures.front();
    const bool has_run = first.how != run_figures::outcome::finished_before;
    if (writes_report() && (has_run || !std::filesystem::exists(options_.settings.report)))
      stage_report(options_, *declared_).publish(report_json(job_, options_.settings, figures));
    if (has_run && !options_.settings.trace.empty()) write_trace(seconds_of(figures));
    if (has_run) {
      if (!options_.settings.verifies) console_.inform(closing_summary(figures));
    } else {
      console_.warn(
          fmt::format("dcl: the job has already finished{}\nTo run it afresh, remove {}.\n",
                      job_.has_output ? ", and its output is " + options_.settings.output : "",
                      options_.settings.checkpoints.folder));
    }
    ranks_.barrier();
    // Halos of the step that was to come may be under way, so MPI cannot be finalised.
    if (first.how == run_figures::outcome::stopped) {
      end({exit_code::stopped,
           fmt::format("dcl: stopped at {}. The same command goes on from there.\n",
                       first.last_checkpoint)});
    }
  }

  [[noreturn]] void end(const failure& cause) {
    console_.clear_bar();
    staged_file::remove_drafts();
    ranks_.end_job(cause);
  }

  network ranks_;
  const job_description& job_;
  job_options options_;
  console console_;
  std::optional<declarations> declared_;
  std::optional<live_session> session_;
  std::optional<trial_runs> trials_;
  instant first_clock_ahead_ = 0;
};

} // namespace

int run_job(int argc, char** argv, const job_description& description, void (*plan)(job&)) {
  job_options options;
  // It is reported once MPI can see to it that only one rank does so.
  std::exception_ptr bad_options;
  try {
    read_options(argc, argv, description, options);
  } catch (const input_error& error) {
    if (options.only_checks || options.settings.is_forecast) {
      fmt::print(stderr, "{}", describe_failure(error).text);
      return error.code;
    }
    bad_options = std::current_exception();
  }
  if (!options.help.empty()) {
    if (is_first_rank_by_environment()) fmt::print("{}", options.help);
    return exit_code::done;
  }
  if (options.only_checks) return check_job(description, options, plan);
  if (options.settings.is_forecast) return forecast_job(description, options, plan);
  listen_for_signals(!options.settings.checkpoints.folder.empty());
  options.settings.checkpoints.is_asked_to_stop = is_asked_to_stop;
  program(description, std::move(options)).run(plan, bad_options);
  return exit_code::done;
}

} // namespace dcl
