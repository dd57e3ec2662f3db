// The life of one rank of a built program.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "core/errors.hpp"
#include "jobs/program/console.hpp"
#include "jobs/program/options.hpp"
#include "jobs/program/report.hpp"
#include "runtime/session/session.hpp"

namespace dcl {
namespace {

/// Help must work where MPI cannot start, as on a login node, so the launcher's word is taken.
bool is_first_rank_by_environment() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return std::string_view(rank) == "0";
  }
  return true;
}

/// On a CPU, a kernel that strays outside what its rank holds takes the process down.
void explain_crashes() {
  for (const int crash : {SIGSEGV, SIGBUS}) {
    std::signal(crash, [](int) {
      constexpr std::string_view text =
          "dcl: error: a rank touched memory that it does not hold\n"
          "The usual cause is a kernel that goes outside a buffer, or outside its meta-function.\n";
      staged_file::remove_drafts();
      [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
      std::_Exit(exit_code::run_failed);
    });
  }
}

void remove_drafts_when_stopped() {
  for (const int stop : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(stop, [](int received) {
      staged_file::remove_drafts();
      // mpirun kills the other ranks as soon as one has ended, and the first may not have had its
      // turn.
      const timespec grace{0, 250'000'000};
      nanosleep(&grace, nullptr);
      std::signal(received, SIG_DFL);
      std::raise(received);
    });
    if (before == SIG_IGN) std::signal(stop, SIG_IGN);
  }
}

/// Its members outlive any exception, which `network::end_job` then ends the process over.
class program {
public:
  program(const job_description& job, job_options options)
      : job_(job), options_(std::move(options)), console_(ranks_.rank() == 0, !options_.quiet) {}

  void run(void (*plan)(job&), const std::exception_ptr& bad_options) try {
    if (bad_options) std::rethrow_exception(bad_options);
    if (!options_.report.empty()) stage_report();
    session_.emplace(ranks_, job_, options_.settings, console_);
    // After the drivers have started, since they set handlers of their own.
    remove_drafts_when_stopped();
    explain_crashes();
    const std::vector<run_figures> figures = gather_figures(ranks_, session_->run(plan));
    if (report_) report_->publish(report_json(job_, figures));
    if (!options_.quiet) console_.warn(closing_summary(figures));
    ranks_.barrier();
  } catch (const peer_failure& other) {
    end(other.reported);
  } catch (const std::exception& error) {
    end(describe_failure(error, job_.spec_path, job_.spec_text));
  }

private:
  void stage_report() {
    job_settings& settings = options_.settings;
    std::vector<std::string> kept = inputs(settings.inputs).paths();
    kept.insert(kept.end(), settings.other_files.begin(), settings.other_files.end());
    if (ranks_.rank() == 0) report_.emplace(options_.report, "the report", kept);
    settings.other_files.push_back(options_.report);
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
  std::optional<staged_file> report_;
  std::optional<session> session_;
};

} // namespace

int run_job(int argc, char** argv, const job_description& description, void (*plan)(job&)) {
  job_options options;
  // It is reported once MPI can see to it that only one rank does so.
  std::exception_ptr bad_options;
  try {
    options = read_options(argc, argv, description);
  } catch (const input_error&) {
    bad_options = std::current_exception();
  }
  if (options.help.empty()) {
    program(description, std::move(options)).run(plan, bad_options);
  } else if (is_first_rank_by_environment()) {
    fmt::print("{}", options.help);
  }
  return exit_code::done;
}

} // namespace dcl
