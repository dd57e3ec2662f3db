// The reader that turns what a counting kernel recorded into features.
#pragma once

#include "runtime/models/energy/kernel_counts.hpp"
#include "runtime/studies/count/record.hpp"

namespace dcl::count {

void add_features(const record& made, energy::kernel_counts& to);

/// Needs only the sketches, of a run of so many work-items.
energy::run_footprint footprint_in(std::span<const std::uint32_t> sketches, double items);

} // namespace dcl::count
