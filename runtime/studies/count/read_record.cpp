#include "runtime/studies/count/read_record.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/studies/count/traces.hpp"

namespace dcl::count {
namespace {

using count_record::sketch_words;
using space = counted_access::space;
using kind = counted_access::kind;

constexpr double sector_bytes = 32;

energy::feature nth_after(energy::feature first, std::size_t n) {
  return static_cast<energy::feature>(static_cast<std::size_t>(first) + n);
}

/// Of the sectors that are in either sketch. It is within about 2%.
double bytes_in(std::span<const std::uint32_t> sketches, std::size_t first, std::size_t second) {
  constexpr double size = sketch_words;
  double sum = 0;
  double empty = 0;
  for (std::size_t i = 0; i < sketch_words; ++i) {
    const std::uint32_t rank =
        std::max(sketches[first * sketch_words + i], sketches[second * sketch_words + i]);
    sum += std::exp2(-static_cast<double>(rank));
    empty += rank == 0 ? 1 : 0;
  }
  const double estimate = 0.7211 * size * size / sum;
  return sector_bytes *
         (estimate < 2.5 * size && empty > 0 ? size * std::log(size / empty) : estimate);
}

/// A warp runs a block whenever any of its lanes does. Lanes that are in a loop together and take a
/// block equally often are taken to do so in the same passes, and others each in passes of its own.
double warp_visits(const record& made, std::size_t first, std::size_t end, std::size_t block) {
  const int loop = made.kernel.blocks[block].loop;
  double most = 0;
  double least = HUGE_VAL;
  double passes = 0;
  double none_takes_it = 1;
  for (std::size_t item = first; item < end; ++item) {
    const double own = made.visits(item, block);
    if (own == 0) continue;
    most = std::max(most, own);
    least = std::min(least, own);
    if (loop < 0) continue;
    const double own_passes = std::max(made.visits(item, loop), own);
    passes = std::max(passes, own_passes);
    none_takes_it *= 1 - own / own_passes;
  }
  return least >= most ? most : std::max(most, passes * (1 - none_takes_it));
}

/// For an average work-item.
struct block_visits {
  double made = 0;
  double sat_out = 0;
};

block_visits visits_to(const record& made, std::size_t block) {
  double by_items = 0;
  double by_warps = 0;
  made.for_each_warp(made.recorded_groups, [&](std::size_t first, std::size_t end) {
    for (std::size_t item = first; item < end; ++item) by_items += made.visits(item, block);
    by_warps += warp_visits(made, first, end, block);
  });
  const auto items = static_cast<double>(made.recorded_groups * made.group_items);
  return {by_items / items, (warp_items * by_warps - by_items) / items};
}

/// The flips are yet to be divided by their bytes.
void add_access(const counted_access& made, const access_pattern& pattern, double times,
                energy::kernel_counts& to) {
  const double bytes = times * made.bytes;
  if (made.in == space::local) {
    to[made.is == kind::atomic ? energy::feature::local_atomics
                               : energy::feature::local_accesses] += times;
    to[energy::feature::local_bytes] += bytes;
    to[energy::feature::bank_bytes] += times * pattern.bank_words * 4;
    to[energy::feature::bank_passes] += times * pattern.bank_passes;
    to[energy::feature::local_flips] += bytes * pattern.flips;
  } else if (made.in == space::global) {
    const bool reads = made.is == kind::load;
    const double moved = times * pattern.sectors * sector_bytes;
    to[nth_after(energy::feature::global_loads, static_cast<std::size_t>(made.is))] += times;
    to[reads ? energy::feature::global_bytes_read : energy::feature::global_bytes_written] += bytes;
    to[reads ? energy::feature::sector_bytes_read : energy::feature::sector_bytes_written] += moved;
    to[energy::feature::global_lines] += times * pattern.lines;
    to[reads ? energy::feature::read_flips : energy::feature::written_flips] +=
        moved * pattern.flips;
  } else {
    to[energy::feature::other_accesses] += times;
    to[made.in == space::constant ? energy::feature::constant_bytes
                                  : energy::feature::private_bytes] += bytes;
  }
}

double mean_flips(const record& made, const energy::kernel_counts& counts,
                  std::initializer_list<operation_class> classes) {
  double operations = 0;
  double flips = 0;
  for (const operation_class of : classes) {
    const double own =
        counts[nth_after(energy::feature::integer_operations, static_cast<std::size_t>(of))];
    operations += own;
    flips += own * operand_flips(made, of);
  }
  return operations > 0 ? flips / operations : 0;
}

} // namespace

void add_features(const record& made, energy::kernel_counts& to) {
  std::vector<block_visits> visits;
  for (const counted_block& block : made.kernel.blocks) {
    const block_visits& own = visits.emplace_back(visits_to(made, visits.size()));
    for (std::size_t of = 0; of < operation_classes; ++of) {
      to[nth_after(energy::feature::integer_operations, of)] += block.operations.at(of) * own.made;
      if (static_cast<operation_class>(of) != operation_class::stepping)
        to[energy::feature::idle_turns] += block.operations.at(of) * own.sat_out;
    }
  }
  for (std::size_t number = 0; number < made.kernel.accesses.size(); ++number) {
    const counted_access& access = made.kernel.accesses[number];
    add_access(access, pattern_of(made, number), visits[access.block].made, to);
    to[energy::feature::idle_turns] += visits[access.block].sat_out;
  }
  for (const auto& [flips, bytes] :
       {std::pair(energy::feature::read_flips, energy::feature::sector_bytes_read),
        {energy::feature::written_flips, energy::feature::sector_bytes_written},
        {energy::feature::local_flips, energy::feature::local_bytes}}) {
    if (to[bytes] > 0) to[flips] /= to[bytes];
  }
  to[energy::feature::group_bytes_read] =
      bytes_in(made.contents, 2, 2) / static_cast<double>(made.recorded_groups * made.group_items);
  using enum operation_class;
  to[energy::feature::integer_flips] = mean_flips(made, to, {integer, integer_product, choice});
  to[energy::feature::float_flips] =
      mean_flips(made, to, {float_sum, float_product, special, function_step});
  to[energy::feature::double_flips] = mean_flips(made, to, {double_sum, double_product});
}

energy::run_footprint footprint_in(std::span<const std::uint32_t> sketches, double items) {
  return {items, bytes_in(sketches, 0, 0), bytes_in(sketches, 1, 1), bytes_in(sketches, 0, 1)};
}

} // namespace dcl::count
