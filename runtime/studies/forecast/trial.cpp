#include "runtime/studies/forecast/trial.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/errors.hpp"
#include "runtime/run/session/device_session.hpp"
#include "runtime/studies/count/launch_counter.hpp"

namespace dcl::forecast {
namespace {

/// Lets a job's launches run for a while, and after that only the first of each kernel.
class kernel_trial final : session::session_part, pipeline::policy {
public:
  kernel_trial(comm::network& ranks, const setup::declarations& declared, setup::observer& user,
               double seconds)
      : on(ranks, declared, user), seconds_(seconds), counter_(seconds) {
    on.plan.add_part(*this);
    on.plan.steps.add_policy(*this);
    if (declared.settings.power.gpu || declared.settings.power.cpu)
      on.devices.set_default_runner(counter_);
  }

  session::session& start() {
    on.plan.add_kernels();
    started_ = trace::clock_now();
    return on.plan;
  }

  /// If not, an error in the plan's own arithmetic says nothing of the job.
  [[nodiscard]] bool has_true_values() const { return !has_skipped_ && !has_zero_inputs(); }

  kernel_costs costs(bool has_ended) {
    const std::vector<backend::device_info>& devices = on.devices.workers().devices;
    trace::kernel_totals kernels = totals();
    kernel_costs found{fmt::format("a run of {:.2g} s here", seconds_so_far()),
                       devices.front().name,
                       static_cast<int>(devices.size()),
                       true,
                       std::move(kernels),
                       std::nullopt,
                       counter_.counts(),
                       counter_.uncounted};
    // The first launch of a kernel may compile it, and touches its memory for the first time.
    for (const auto& [name, first] : first_launches_) {
      trace::kernel_total& all = found.kernels[name];
      if (all.items > first.items) all = {0, all.items - first.items, all.seconds - first.seconds};
    }
    if (has_zero_inputs()) {
      found.origin += ", with zeros for its inputs";
    } else if (has_ended && !has_skipped_) {
      found.launches_of_job = static_cast<double>(on.plan.steps.launches());
    }
    return found;
  }

  session::device_session on;

private:
  /// Skipped launches leave wrong values, on which a loop might never end.
  void between_passes() override {
    constexpr int64_t most_idle_passes = 1000;
    const bool is_stuck = has_skipped_ || ++idle_passes_ > most_idle_passes;
    if (is_stuck && seconds_so_far() > 2 * seconds_) throw executor::launch_runner::has_enough{};
  }

  bool admit(planner::launch_request& request,
             const std::vector<std::byte>& /*arguments*/) override {
    idle_passes_ = 0;
    const bool is_new = seen_.insert(request.kernel).second;
    // Queues are long, so the devices are waited for now and then, or the clock would say nothing.
    if (!is_time_up_ && (std::exchange(was_new_, false) || ++launches_ >= next_wait_)) {
      first_launches_.merge(totals());
      next_wait_ = launches_ + launches_ / 4 + 1;
      is_time_up_ = seconds_so_far() > seconds_;
    }
    was_new_ = is_new;
    if (!is_time_up_ || is_new) return true;
    has_skipped_ = true;
    const std::size_t declared = on.plan.declared.kernels.size();
    const auto is_declared = [&](kernel_id id) { return index_of(id) < declared; };
    if (std::cmp_equal(std::ranges::count_if(seen_, is_declared), declared))
      throw executor::launch_runner::has_enough{};
    return false;
  }

  /// It first runs the steps so far.
  trace::kernel_totals totals() {
    on.finish_steps();
    trace::kernel_totals all;
    for (const trace::kernel_totals& own : on.devices.kernels_by_device()) trace::add_to(all, own);
    return all;
  }

  [[nodiscard]] bool has_zero_inputs() const {
    return on.plan.declared.stands_in_for_inputs() && !on.plan.declared.described.loads.empty();
  }
  [[nodiscard]] double seconds_so_far() const {
    return trace::seconds_since(started_) - counter_.seconds_counting;
  }

  double seconds_;
  count::launch_counter counter_;
  trace::instant started_ = 0;
  std::set<kernel_id> seen_;
  trace::kernel_totals first_launches_;
  int64_t launches_ = 0;
  int64_t next_wait_ = 0;
  int64_t idle_passes_ = 0;
  bool was_new_ = false;
  bool is_time_up_ = false;
  bool has_skipped_ = false;
};

} // namespace

kernel_costs measure_kernels(const planned_job& job, double seconds) {
  comm::network ranks;
  if (ranks.size() > 1)
    throw input_error("--measure takes one process, so start it without mpirun");
  setup::warning_observer listener([](const std::string&) {});
  setup::declarations declared(job.described, job.settings);
  std::optional<kernel_trial> trial;
  const auto reaches_end = [&] {
    try {
      declared.run(job.plan, [&]() -> session::session& {
        return trial.emplace(ranks, declared, listener, seconds).start();
      });
      return true;
    } catch (const executor::launch_runner::has_enough&) {
      return false;
    } catch (const user_error&) {
      if (!trial || trial->has_true_values() || trial->on.plan.steps.has_failed_step()) throw;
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

} // namespace dcl::forecast
