// Chooses a few probes that stand for all.
#pragma once

#include "runtime/models/energy/power_samples.hpp"

namespace dcl::bench {

/// The probes that a fit can use: those that are not at the power cap.
std::vector<int> usable_probes(const energy::power_samples& probes);

/// It clusters them by k-means over the rates of the model's terms, and takes the one nearest to
/// each centre. Each comes before those that are nearer to the earlier ones, so any first few are a
/// spread.
std::vector<int> choose_by_clustering(const energy::power_samples& probes, int count,
                                      unsigned seed);
std::vector<int> choose_at_random(const energy::power_samples& probes, int count, unsigned seed);

} // namespace dcl::bench
