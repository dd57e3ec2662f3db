// Monte Carlo options on one device, without dcl.
#include "examples/support/plain.hpp"

#include <cmath>
#include <numeric>

struct market {
  float spot;
  float strike;
  float drift;
  float spread;
};

int main(int argc, char** argv) {
  return plain::run(argc, argv, "monte_carlo", [](plain::host& host) {
    const int paths = host.integer("paths", 1 << 17);
    const int steps = host.integer("steps", 16);
    const int count = host.integer("strikes", 9);
    const double spot = host.real("spot", 100);
    const double years = host.real("years", 1);
    const double volatility = host.real("volatility", 0.25);
    const double rate = host.real("rate", 0.03);
    const double dt = years / steps;
    const auto drift = static_cast<float>((rate - volatility * volatility / 2) * dt);
    const auto spread = static_cast<float>(volatility * std::sqrt(dt));
    const double spacing = spot / count;
    const int groups = paths / 128;

    host.build_kernels();
    const plain::kernel simulate = host.find_kernel("simulate");
    const plain::buffer payoffs = host.allocate<double>({count, groups});

    host.start();
    std::vector<double> strikes(count);
    std::vector<double> prices(count);
    for (int i = 0; i < count; ++i) {
      strikes[i] = (spot + spacing) / 2 + i * spacing;
      const market given{static_cast<float>(spot), static_cast<float>(strikes[i]), drift, spread};
      host.launch(simulate, {payoffs, given, steps, static_cast<std::uint32_t>(i)}, {paths}, {128});
    }
    std::vector<double> sums(strikes.size() * groups);
    host.read(payoffs, sums.data());
    auto row = sums.begin();
    for (double& price : prices) {
      price = std::exp(-rate * years) * std::accumulate(row, row + groups, 0.0) / paths;
      row += groups;
    }
    host.store_values(strikes, "strike");
    host.store_values(prices, "price");
  });
}
