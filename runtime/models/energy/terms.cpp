#include "runtime/models/energy/terms.hpp"

#include <algorithm>

namespace dcl::energy {
namespace {

using enum feature;

/// A driver unrolls a loop about this many times.
constexpr double unrolling = 6;

double sum_of(const kernel_counts& counts, std::initializer_list<feature> features) {
  double sum = 0;
  for (const feature each : features) sum += counts[each];
  return sum;
}

/// Of the launch that was counted. Beyond the longest run, it grows as it did towards the end.
double footprint_of(const kernel_counts& counts) {
  const run_footprint& last = counts.runs.back();
  const run_footprint before = counts.runs.size() > 1 ? counts.runs.end()[-2] : run_footprint{};
  const double growth =
      std::max(last.bytes - before.bytes, 0.0) / std::max(last.items - before.items, 1.0);
  return std::min(counts.buffer_bytes, last.bytes + std::min(growth, last.bytes / last.items) *
                                                        (counts.items - last.items));
}

/// The bytes that a work-item reads from memory, and writes to it. What a run of groups shares is
/// moved once if the cache holds the run, and nothing is moved if it holds the whole launch.
std::pair<double, double> memory_traffic(const kernel_activity& running, double cache_bytes) {
  const kernel_counts& counts = running.counts;
  const run_footprint* held = &counts.runs.front();
  for (const run_footprint& run : counts.runs) held = run.bytes < cache_bytes ? &run : held;
  const double footprint = footprint_of(counts) * running.items / counts.items;
  const double missed = std::clamp((footprint / std::max(cache_bytes, 1.0) - 0.8) / 0.4, 0.0, 1.0);
  return {missed * held->bytes_read / held->items, missed * held->bytes_written / held->items};
}

} // namespace

std::span<const term_kind> term_kinds() {
  static constexpr std::array<term_kind, 17> kinds{{{"kernel_second"},
                                                    {"full_unit_second"},
                                                    {"instruction", 1.8e11},
                                                    {"flipped_integer_operation"},
                                                    {"flipped_float_operation"},
                                                    {"flipped_double_operation"},
                                                    {"cache_line"},
                                                    {"loaded_byte"},
                                                    {"local_access"},
                                                    {"flipped_local_byte"},
                                                    {"local_atomic"},
                                                    {"global_atomic"},
                                                    {"last_cache_byte"},
                                                    {"flipped_last_cache_byte"},
                                                    {"memory_byte"},
                                                    {"first_memory_byte", 1.1e10},
                                                    {"flipped_memory_byte"}}};
  return kinds;
}

std::vector<double> term_rates(const kernel_activity& running, double cache_bytes) {
  const kernel_counts& counts = running.counts;
  const double integers = sum_of(counts, {integer_operations, integer_products, choices});
  const double floats =
      sum_of(counts, {float_sums, float_products, special_operations, function_steps});
  const double doubles = sum_of(counts, {double_sums, double_products});
  // An access or a branch takes a turn, and then more work in a unit of its own. A lane that is
  // idle still costs about half.
  const double instructions =
      integers + floats + doubles + sum_of(counts, {barriers, other_accesses}) +
      2 * sum_of(counts, {global_loads, global_stores, global_atomics, local_accesses,
                          local_atomics, branches}) +
      sum_of(counts, {guards, idle_turns}) / 2 + counts[stepping_operations] / unrolling;
  const auto [read, written] = memory_traffic(running, cache_bytes);
  std::vector<double> rates{instructions,
                            integers * counts[integer_flips],
                            floats * counts[float_flips],
                            doubles * counts[double_flips],
                            counts[global_lines],
                            sum_of(counts, {global_bytes_read, constant_bytes, private_bytes}),
                            counts[local_accesses],
                            (4 * counts[local_accesses] + counts[bank_bytes]) * counts[local_flips],
                            counts[local_atomics],
                            counts[global_atomics],
                            sum_of(counts, {group_bytes_read, sector_bytes_written}),
                            counts[group_bytes_read] * counts[read_flips] +
                                counts[sector_bytes_written] * counts[written_flips],
                            read + written,
                            read + written,
                            read * counts[read_flips]};
  for (double& rate : rates) rate *= running.items / running.seconds;
  rates.insert(rates.begin(),
               {1, std::min<double>(running.items / items_of_unit, running.compute_units)});
  return rates;
}

} // namespace dcl::energy
