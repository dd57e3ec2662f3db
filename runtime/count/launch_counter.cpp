#include "runtime/count/launch_counter.hpp"

#include <bit>

#include "core/errors.hpp"
#include "runtime/count/step_counts.hpp"

namespace dcl {

bool launch_counter::takes(worker& on, const command& current) {
  if (!current.planned->launch) return false;
  const launch_request& request = *current.planned->launch;
  const std::string& name = on.kernels[index_of(request.kernel)].described().name;
  if (uncounted.contains(name)) return false;
  const std::uint64_t number = ++launches_[name];
  if (number == 1 || (std::has_single_bit(number) && std::countr_zero(number) % 2 == 0 &&
                      seconds_counting < most_seconds_)) {
    try {
      if (const std::string why = why_uncountable(on, *current.planned); !why.empty())
        throw input_error(why);
      on.hardware.finish();
      const instant began = clock_now();
      const double building = on.hardware.build_seconds();
      trial_launch kept(on, current);
      counts[name].emplace_back(count_step(on, current, [&] { kept.restore(); }), 0);
      const double seconds = 1e-9 * static_cast<double>(clock_now() - began);
      seconds_counting += seconds;
      most_seconds_ += on.hardware.build_seconds() - building;
    } catch (const input_error& obstacle) {
      const std::string_view why = obstacle.what();
      uncounted[name] = why.substr(0, why.find_first_of(":\n"));
      return false;
    }
  }
  counts[name].back().second += static_cast<double>(
      request.sizes.global[0] * request.sizes.global[1] * request.sizes.global[2]);
  return false;
}

} // namespace dcl
