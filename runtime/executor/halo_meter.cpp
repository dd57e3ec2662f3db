#include "runtime/executor/halo_meter.hpp"

#include <algorithm>
#include <array>

#include "runtime/planner/aprons.hpp"

namespace dcl {

double halo_meter::growth_at(const step& planned) {
  const task& own = planned.tasks.front();
  const bool is_regular = std::ranges::all_of(planned.uses, [](const buffer_use& use) {
    return use.merges.empty() && (!use.needs || use.needs->is_regular());
  });
  if (!planned.launch || own.inputs.empty() || own.part.empty() || !is_regular) return 0;
  return growth_of(planned.launch->sizes, own.part, planned.cut_dimensions);
}

void halo_meter::count(const step& planned, double growth) {
  window_.launches += planned.launch ? 1 : 0;
  if (growth == 0) return;
  ++window_.exchanges;
  if (const int64_t groups = planned.tasks.front().part.count(); groups > largest_part_) {
    largest_part_ = groups;
    window_.growth = growth;
  }
}

int64_t halo_meter::review(network& ranks, double busy_seconds, int64_t launches_planned) {
  constexpr double billion = 1e9;
  const auto in_billionths = [](double value) { return static_cast<int64_t>(value * billion); };
  std::array<int64_t, 4> negated{began_ - clock_now(), in_billionths(busy_before_ - busy_seconds),
                                 -window_.exchanges, in_billionths(-window_.growth)};
  ranks.least(negated);
  const auto greatest = [&](std::size_t i) { return static_cast<double>(-negated[i]) / billion; };
  tuner_.review({greatest(0), greatest(1), window_.launches, launches_planned - planned_before_,
                 -negated[2], greatest(3)});
  window_ = {};
  largest_part_ = 0;
  began_ = clock_now();
  busy_before_ = busy_seconds;
  planned_before_ = launches_planned;
  return tuner_.depth();
}

} // namespace dcl
