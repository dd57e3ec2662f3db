#include "runtime/forecast/trial.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/errors.hpp"
#include "runtime/count/launch_counter.hpp"
#include "runtime/forecast/warning_observer.hpp"
#include "runtime/session/checked_session.hpp"

namespace dcl {
namespace {

using clock = std::chrono::steady_clock;

class trial_session final : public outputless_session {
public:
  struct has_enough {};

  trial_session(network& ranks, const declarations& declared, observer& listener, double seconds)
      : outputless_session(ranks, declared, listener), seconds_(seconds), counter_(seconds) {
    steps_.skips = [this](const launch_request& request) { return skips(request.kernel); };
  }

  /// If not, an error in the plan's own arithmetic says nothing of the job.
  [[nodiscard]] bool has_true_values() const { return !has_skipped_ && !has_zero_inputs(); }
  [[nodiscard]] bool has_failed_step() const { return steps_.has_failed_step(); }

  kernel_costs costs(bool has_ended) {
    catch_up();
    const run_figures measured = figures(run_figures::outcome::stopped);
    kernel_costs found{fmt::format("a run of {:.2g} s here", seconds_so_far()),
                       measured.device_names.front(),
                       static_cast<int>(measured.device_names.size()),
                       true,
                       measured.kernels(),
                       std::nullopt,
                       counter_.counts(),
                       counter_.uncounted};
    // The first launch of a kernel may compile it, and touches its memory for the first time.
    for (const auto& [name, first] : first_launches_) {
      kernel_total& all = found.kernels[name];
      if (all.items > first.items) all = {0, all.items - first.items, all.seconds - first.seconds};
    }
    if (has_zero_inputs()) {
      found.origin += ", with zeros for its inputs";
    } else if (has_ended && !has_skipped_) {
      found.launches_of_job = static_cast<double>(measured.launches);
    }
    return found;
  }

private:
  void start() override {
    add_kernels();
    if (declared_.settings.power.gpu || declared_.settings.power.cpu)
      executor_.check_with(counter_);
    started_ = clock::now();
  }

  /// Skipped launches leave wrong values, on which a loop might never end.
  void mark() override {
    constexpr int64_t most_idle_passes = 1000;
    const bool is_stuck = has_skipped_ || ++idle_passes_ > most_idle_passes;
    if (is_stuck && seconds_so_far() > 2 * seconds_) throw has_enough{};
  }

  bool skips(kernel_id kernel) {
    idle_passes_ = 0;
    const bool is_new = seen_.insert(kernel).second;
    // Queues are long, so the devices are waited for now and then, or the clock would say nothing.
    if (!is_time_up_ && (std::exchange(was_new_, false) || ++launches_ >= next_wait_)) {
      catch_up();
      first_launches_.merge(figures(run_figures::outcome::stopped).kernels());
      next_wait_ = launches_ + launches_ / 4 + 1;
      is_time_up_ = seconds_so_far() > seconds_;
    }
    was_new_ = is_new;
    if (!is_time_up_ || is_new) return false;
    has_skipped_ = true;
    const auto is_declared = [&](kernel_id id) { return index_of(id) < declared_.kernels.size(); };
    if (std::ranges::count_if(seen_, is_declared) == std::ssize(declared_.kernels))
      throw has_enough{};
    return true;
  }

  [[nodiscard]] bool has_zero_inputs() const {
    return declared_.stands_in_for_inputs() && !declared_.described.loads.empty();
  }
  [[nodiscard]] double seconds_so_far() const {
    return std::chrono::duration<double>(clock::now() - started_).count() -
           counter_.seconds_counting;
  }

  double seconds_;
  launch_counter counter_;
  clock::time_point started_;
  std::set<kernel_id> seen_;
  kernel_totals first_launches_;
  int64_t launches_ = 0;
  int64_t next_wait_ = 0;
  int64_t idle_passes_ = 0;
  bool was_new_ = false;
  bool is_time_up_ = false;
  bool has_skipped_ = false;
};

} // namespace

kernel_costs measure_kernels(const planned_job& job, double seconds) {
  network ranks;
  if (ranks.size() > 1)
    throw input_error("--measure takes one process, so start it without mpirun");
  warning_observer listener([](const std::string&) {});
  declarations declared(job.described, job.settings);
  std::optional<trial_session> trial;
  const auto reaches_end = [&] {
    try {
      declared.run(job.plan,
                   [&]() -> session& { return trial.emplace(ranks, declared, listener, seconds); });
      return true;
    } catch (const trial_session::has_enough&) {
      return false;
    } catch (const user_error&) {
      if (!trial || trial->has_true_values() || trial->has_failed_step()) throw;
      return false;
    }
  };
  try {
    const bool has_ended = reaches_end();
    return trial->costs(has_ended);
  } catch (const std::exception& error) {
    ranks.end_job(describe_failure(error, job.described.spec_path, job.described.spec_text));
  }
}

} // namespace dcl
