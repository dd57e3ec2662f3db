#include "runtime/studies/count/launch_counter.hpp"

#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "runtime/execution/executor/launching.hpp"
#include "runtime/studies/count/step_counts.hpp"

namespace dcl::count {

launch_counter::sort& launch_counter::sort_of(const kernel_description& kernel,
                                              const std::vector<std::byte>& arguments) {
  // An argument that counts steps would make each launch a sort of its own.
  constexpr std::size_t most_sorts = 8;
  std::vector<std::byte> telling;
  for (const span bytes : executor::telling_bytes_of(kernel))
    telling.insert(telling.end(), arguments.begin() + bytes.begin, arguments.begin() + bytes.end);
  auto& known = sorts_[kernel.name];
  if (known.size() >= most_sorts && !known.contains(telling)) telling.clear();
  return known[telling];
}

energy::kernel_counts launch_counter::count(executor::worker& on,
                                            const executor::invocation& current) {
  if (const std::string why = why_uncountable(on, *current.planned); !why.empty())
    throw input_error(why);
  on.device.finish();
  const trace::instant began = trace::clock_now();
  const double building = on.device.build_seconds();
  tune::trial_launch kept(on, current);
  energy::kernel_counts counts = count_step(on, current, [&] { kept.restore(); });
  seconds_counting += trace::seconds_since(began);
  most_seconds_ += on.device.build_seconds() - building;
  return counts;
}

void launch_counter::run(const executor::worker_list& workers,
                         const executor::invocation& current) {
  if (current.planned->launch) study(*workers.front(), current);
  run_plainly(*workers.front(), current);
}

void launch_counter::study(executor::worker& on, const executor::invocation& current) {
  const planner::launch_request& request = current.planned->launch.value();
  const kernel_description& kernel = on.kernels[index_of(request.kernel)].described();
  if (uncounted.contains(kernel.name)) return;
  sort& own = sort_of(kernel, current.arguments);
  const triple& items = request.sizes.global;
  own.items += static_cast<double>(items[0] * items[1] * items[2]);
  if (++own.launches != own.next_counted ||
      (!own.counted.empty() && seconds_counting > most_seconds_))
    return;
  own.next_counted = std::round(own.launches * std::numbers::phi);
  try {
    own.counted.emplace_back(count(on, current), own.launches);
  } catch (const input_error& obstacle) {
    const std::string_view why = obstacle.what();
    uncounted[kernel.name] = why.substr(0, why.find_first_of(":\n"));
    sorts_.erase(kernel.name);
  }
}

/// The gaps between counts grow as their numbers do, and so does what each stands for.
std::map<std::string, std::vector<std::pair<energy::kernel_counts, double>>>
launch_counter::counts() const {
  std::map<std::string, std::vector<std::pair<energy::kernel_counts, double>>> all;
  for (const auto& [name, known] : sorts_) {
    for (const auto& [arguments, own] : known) {
      double numbers = 0;
      for (const auto& [found, number] : own.counted) numbers += number;
      for (const auto& [found, number] : own.counted)
        all[name].emplace_back(found, own.items * number / numbers);
    }
  }
  return all;
}

} // namespace dcl::count
