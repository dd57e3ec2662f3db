#include "runtime/studies/count/traces.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace dcl::count {
namespace {

using count_record::traced_visits;

/// An address, and the first bits there.
using touch = std::pair<std::uint64_t, std::uint32_t>;

std::vector<std::uint64_t> units_in(const std::vector<touch>& sorted, int bytes,
                                    std::uint64_t unit) {
  std::vector<std::uint64_t> units;
  for (const auto& [address, bits] : sorted) {
    for (std::uint64_t at = address / unit; at <= (address + bytes - 1) / unit; ++at) {
      if (units.empty() || at > units.back()) units.push_back(at);
    }
  }
  return units;
}

class pattern_finder {
public:
  explicit pattern_finder(int bytes) : bytes_(bytes) {}

  /// One warp's visit.
  void add(std::vector<touch> touches) {
    lanes_ += static_cast<double>(touches.size());
    std::ranges::sort(touches);
    sums_.sectors += static_cast<double>(units_in(touches, bytes_, 32).size());
    sums_.lines += static_cast<double>(units_in(touches, bytes_, 128).size());
    std::array<int, 32> in_bank{};
    for (const std::uint64_t word : units_in(touches, bytes_, 4))
      ++in_bank.at(word % in_bank.size());
    sums_.bank_words += std::accumulate(in_bank.begin(), in_bank.end(), 0);
    sums_.bank_passes += std::ranges::max(in_bank);
    // Sectors follow one another along the same wires. A lone one follows the visit before.
    for (const auto& [address, bits] : touches) {
      const auto next = std::ranges::lower_bound(touches, touch{address + 32, 0});
      if (next == touches.end() && address >= touches.front().first + 32) break;
      sums_.flips += std::popcount(bits ^ (next != touches.end() ? next->second : last_bits_));
      ++comparisons_;
    }
    last_bits_ = touches.back().second;
  }

  access_pattern mean() {
    // No traced work-item came to it, so it is rare, and is taken to be made by one lane at a time.
    if (lanes_ == 0) add({{0, 0}});
    return {sums_.sectors / lanes_, sums_.lines / lanes_, sums_.bank_words / lanes_,
            sums_.bank_passes / lanes_, sums_.flips / (32 * comparisons_)};
  }

private:
  int bytes_;
  access_pattern sums_;
  double lanes_ = 0;
  double comparisons_ = 0;
  std::uint32_t last_bits_ = 0;
};

/// How often each bit of two operands is 1.
struct bit_tally {
  std::array<double, 64> ones{};
  double operations = 0;

  void add(std::span<const std::uint32_t> operands, double times) {
    operations += times;
    for (std::uint64_t bits = std::uint64_t{operands[1]} << 32U | operands[0]; bits != 0;
         bits &= bits - 1)
      ones.at(std::countr_zero(bits)) += times;
  }
};

} // namespace

access_pattern pattern_of(const record& made, std::size_t access) {
  pattern_finder found(made.kernel.accesses[access].bytes);
  made.for_each_warp(made.traced_groups, [&](std::size_t first, std::size_t end) {
    for (std::size_t visit = 0; visit < traced_visits; ++visit) {
      std::vector<touch> touches;
      for (std::size_t item = first; item < end; ++item) {
        if (const auto words = made.traced(item, access, visit); words[3] != 0)
          touches.emplace_back(std::uint64_t{words[1]} << 32U | words[0], words[2]);
      }
      if (!touches.empty()) found.add(std::move(touches));
    }
  });
  return found.mean();
}

double operand_flips(const record& made, operation_class of) {
  const counting_kernel& kernel = made.kernel;
  std::vector<int> watched_in(kernel.blocks.size());
  for (const watched_operation& each : kernel.watched)
    watched_in[each.block] += each.of == of ? 1 : 0;
  bit_tally seen;
  for (std::size_t i = 0; i < kernel.watched.size(); ++i) {
    const int block = kernel.watched[i].block;
    if (kernel.watched[i].of != of) continue;
    const double share =
        1.0 * kernel.blocks[block].operations.at(static_cast<std::size_t>(of)) / watched_in[block];
    // A third is plenty, and falls on every lane in turn.
    for (std::size_t item = 0; item < made.traced_groups * made.group_items; item += 3) {
      const double end = made.visits(item, block) + 1;
      for (std::size_t visit = 0, number = 1; visit < traced_visits; ++visit, number *= 4) {
        const auto first = static_cast<double>(number);
        if (first >= end) break;
        // It stands for the visits up to the next that is traced.
        const double visits = (visit + 1 < traced_visits ? std::min(end, 4 * first) : end) - first;
        seen.add(made.traced(item, kernel.accesses.size() + i, visit), share * visits);
      }
    }
  }
  if (seen.operations == 0) return 0;
  double flips = 0;
  for (const double ones : seen.ones) flips += 2 * ones * std::max(seen.operations - ones, 0.0);
  return flips / (seen.operations * seen.operations * static_cast<double>(seen.ones.size()));
}

} // namespace dcl::count
