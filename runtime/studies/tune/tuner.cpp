#include "runtime/studies/tune/tuner.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"
#include "core/quantities.hpp"
#include "runtime/execution/executor/launching.hpp"
#include "runtime/platform/sensors/find_sensor.hpp"
#include "runtime/studies/tune/trial_launch.hpp"

namespace dcl::tune {
namespace {

constexpr double nanoseconds = 1e9;
/// How long a job is followed in case it brings launches of another size.
constexpr double patience_seconds = 2;

std::string why_untunable(executor::worker& on, const planner::step& planned,
                          const kernels::kernel_set& kernel) {
  const kernels::form_chooser& chooser = kernel.chooser();
  std::string ban = chooser.ban_on({.width = 2});
  if (!ban.empty() && !chooser.ban_on({.local_x = 1, .local_y = 1}).empty()) return ban;
  return trial_launch::fits(on, planned) ? ""
                                         : "the device has no room for a copy of what it writes";
}

} // namespace

tuner::tuner(const job_description& job, timings::history& known, double seconds,
             std::function<void(const std::string&)> say)
    : job_(job),
      known_(known),
      say_(std::move(say)),
      deadline_(trace::clock_now() + static_cast<trace::instant>(seconds * nanoseconds)) {}

void tuner::run(const executor::worker_list& workers, const executor::invocation& current) {
  if (current.planned->launch) study(*workers.front(), current);
  run_plainly(*workers.front(), current);
}

void tuner::study(executor::worker& on, const executor::invocation& current) {
  const planner::launch_request& request = current.planned->launch.value();
  kernels::kernel_set& kernel = on.kernels[index_of(request.kernel)];
  if (!kernel.described().variants) return;
  kernel.examine(request.sizes, current.arguments);
  on.device.time_every_launch();
  on.device.catch_up();

  std::set<int>& classes = seen_[kernel.described().name];
  const int size_class = kernel.chooser().key_for(request.sizes).size_class;
  const auto near = classes.lower_bound(size_class - 1);
  double seconds = 0;
  if (near == classes.end() || *near > size_class + 1) {
    classes.insert(size_class);
    seconds = tune(on, current);
    last_news_ = trace::clock_now();
  }
  const double waited = static_cast<double>(trace::clock_now() - last_news_) / nanoseconds;
  if (trace::clock_now() > deadline_ ||
      (seen_.size() == job_.kernels.size() && waited + seconds > patience_seconds))
    throw has_enough{};
}

search_result tuner::search(executor::worker& on, const executor::invocation& current,
                            trace::instant deadline, const std::string& subject) {
  if (on.kernels.front().chooser().rules().aims_at_energy) {
    std::string why = trial_launch::why_unrepeatable(on, *current.planned);
    try {
      if (why.empty()) {
        sensors::sensor meter = sensors::sensor_of(on.device.info());
        return search_forms(on, current, deadline, &meter);
      }
    } catch (const sensors::sensor_fault& fault) {
      why = fault.what();
    }
    say_(fmt::format("{}: tuned for time, and not for energy, since {}", subject, why));
  }
  return search_forms(on, current, deadline, nullptr);
}

double tuner::tune(executor::worker& on, const executor::invocation& current) {
  const planner::launch_request& request = current.planned->launch.value();
  kernels::kernel_set& kernel = on.kernels[index_of(request.kernel)];
  const triple& items = request.sizes.global;
  const std::string subject = fmt::format("{}, {}", kernel.described().name,
                                          counted(items[0] * items[1] * items[2], "work-item"));
  if (const std::string why = why_untunable(on, *current.planned, kernel); !why.empty()) {
    if (seen_[kernel.described().name].size() == 1)
      say_(fmt::format("{}: as written, since {}", subject, why));
    return 0;
  }
  // The kernels that are yet to come get as much time each, and the last trials take some.
  const auto shares = static_cast<trace::instant>(job_.kernels.size() - seen_.size() + 1);
  const search_result found = search(
      on, current, trace::clock_now() + (deadline_ - trace::clock_now()) / shares * 3 / 4, subject);
  timings::history::key key = kernel.chooser().key_for(request.sizes);
  if (found.joules == 0) key.setting &= ~timings::history::aiming_at_energy;
  if (found.is_cut_short && found.refused == 0 && known_.winners.contains(key)) {
    say_(fmt::format("{}: the earlier winner stays, since the time ran out", subject));
    return found.seconds;
  }
  known_.winners[key] = found_.winners[key] = found.winner;
  kernel.choose_again();
  say_(fmt::format(
      "{}: {}; {:.3g} s, {:.2f} times as fast as untuned and {:.2f} times as written; {}{} "
      "tried{}{}",
      subject, describe(found.winner), found.seconds, found.default_seconds / found.seconds,
      found.written_seconds / found.seconds,
      found.joules > 0
          ? fmt::format("{} measured, {:.2f} of untuned; ", with_unit(found.joules, "J"),
                        found.joules / found.default_joules)
          : "",
      found.tried, found.is_cut_short ? " before the time ran out" : "",
      found.refused > 0 ? fmt::format(", of which {} gave other bits", found.refused) : ""));
  return found.seconds;
}

timings::history tuner::conclude() {
  for (const kernel_description& kernel : job_.kernels) {
    if (!seen_.contains(kernel.name))
      say_(fmt::format("{}: not tuned, since the job did not come to it in time", kernel.name));
  }
  return found_;
}

} // namespace dcl::tune
