#include "runtime/models/energy/power_model.hpp"

#include <algorithm>
#include <cmath>

namespace dcl::energy {

power_model::estimate power_model::typical() const {
  const double cap = cap_watts.value_or(HUGE_VAL);
  return {std::min(busy_watts, cap), busy_watts > cap};
}

power_model::estimate power_model::predict(const kernel_activity& running) const {
  if (terms.empty()) return typical();
  const std::vector<double> rates = term_rates(running, cache_bytes);
  estimate made{idle_watts};
  for (std::size_t i = 0; i < terms.size(); ++i)
    made.watts += terms[i].joules * terms[i].charged(rates[i]);
  made.is_capped = made.watts > cap_watts.value_or(HUGE_VAL);
  if (made.is_capped) made.watts = cap_watts.value();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    constexpr double far = 2;
    if (rates[i] > far * terms[i].most_per_second)
      made.beyond_range.emplace_back(term_kinds()[i].name);
  }
  return made;
}

} // namespace dcl::energy
