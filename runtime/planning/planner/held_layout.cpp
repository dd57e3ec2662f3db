#include "runtime/planning/planner/held_layout.hpp"

#include <unistd.h>

#include <bit>
#include <cmath>

#include "core/edited_kernels.hpp"

namespace dcl::planner {
namespace {

/// An access that starts or ends just outside a run is still moved with it.
constexpr int64_t fold_margin = widest_folded_access;

int64_t page_bytes() {
  static const int64_t bytes = sysconf(_SC_PAGESIZE);
  return bytes;
}

int64_t least_gap(compaction how) {
  return how == compaction::pages ? page_bytes() : 3 * fold_margin;
}

int64_t rounded_down(int64_t bytes) { return floor_div(bytes, shift_alignment) * shift_alignment; }

void append(byte_runs& runs, span next, int64_t gap) {
  if (runs.empty() || next.begin - runs.back().end >= gap) return runs.push_back(next);
  runs.back().end = std::max(runs.back().end, next.end);
}

struct run_finder {
  int64_t element_bytes;
  int64_t gap;
  int64_t visits_left = int64_t{1} << 17;
  byte_runs found{};

  /// Adds the members of `set`, moved by `origin`, that lie `within`.
  void add(const regions::region& set, int64_t origin, span within) {
    for (const regions::region::section& part : set.sections()) {
      --visits_left;
      const span shown{std::max(part.begin + origin, within.begin),
                       std::min(part.end + origin, within.end)};
      if (shown.empty()) continue;
      if (!part.pattern || (part.period - part.pattern->count()) * element_bytes < gap ||
          shown.size() / part.period * std::ssize(part.pattern->sections()) >= visits_left) {
        append(found, {shown.begin * element_bytes, shown.end * element_bytes}, gap);
        continue;
      }
      for (int64_t at = shown.begin - floor_mod(shown.begin - origin, part.period); at < shown.end;
           at += part.period)
        add(*part.pattern, at, shown);
    }
  }
};

/// The fold whose bands end where the gaps of at least `wide` bytes begin, or nearly so. Some
/// bands may be empty.
std::optional<held_layout> fold_at_gaps(const byte_runs& runs, int64_t wide) {
  std::vector<int64_t> ends;
  int64_t narrowest = INT64_MAX;
  int64_t nearest = INT64_MAX;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    if (runs[i].begin - runs[i - 1].end < wide) continue;
    narrowest = std::min(narrowest, runs[i].begin - runs[i - 1].end);
    if (!ends.empty()) nearest = std::min(nearest, runs[i - 1].end - ends.back());
    ends.push_back(runs[i - 1].end);
  }
  if (ends.empty()) return std::nullopt;
  held_layout made{runs, rounded_down(runs.front().begin) - fold_margin};
  const int64_t size = runs.back().end + fold_margin - made.shift;
  int64_t periods = 0;
  for (std::size_t i = 1; i < ends.size(); ++i)
    periods += (ends[i] - ends[i - 1] + nearest / 2) / nearest;
  const double period =
      periods == 0 ? static_cast<double>(size)
                   : static_cast<double>(ends.back() - ends.front()) / static_cast<double>(periods);
  const int64_t first_turn = ends.front() + narrowest / 2 - made.shift;

  // Dropping more bits blurs each offset, and dropping fewer blurs the rate.
  const double best_unit = period / std::sqrt(0x1p33 * period / static_cast<double>(size));
  fold by{static_cast<std::uint32_t>(std::bit_width(static_cast<std::uint64_t>(best_unit)))};
  const double rate = std::ldexp(0x1p32, static_cast<int>(by.dropped_bits)) / period;
  if (rate >= UINT32_MAX || (size >> by.dropped_bits) > UINT32_MAX) return std::nullopt;
  by.rate = static_cast<std::uint32_t>(std::llround(rate));
  by.phase = static_cast<std::uint32_t>(
      std::max(1 - static_cast<double>(first_turn) / period, 0.0) * UINT32_MAX);

  // So far it is a guess, which holds only if every run lies well within one band.
  by.gap = INT64_MAX;
  int64_t last_band = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const int64_t band = by.band_of(runs[i].begin - fold_margin - made.shift);
    if (band != by.band_of(runs[i].end - made.shift) || (i == 0 && band != 0)) return std::nullopt;
    if (band == last_band) continue;
    by.gap = std::min(by.gap, rounded_down((runs[i].begin - runs[i - 1].end) / (band - last_band)));
    last_band = band;
  }
  if (last_band == 0) return std::nullopt;
  by.last_offset =
      rounded_down(by.stored_offset_of(runs.back().end - made.shift) + shift_alignment - 1);
  made.reserved_bytes = made.bytes = by.last_offset + widest_folded_access;
  made.folded = by;
  return made;
}

} // namespace

byte_runs runs_over(const regions::region& elements, std::size_t element_bytes, compaction how) {
  run_finder finder{static_cast<int64_t>(element_bytes), least_gap(how)};
  finder.add(elements, 0, elements.bounds());
  return std::move(finder.found);
}

byte_runs united(const byte_runs& a, const byte_runs& b, compaction how) {
  byte_runs both(a.size() + b.size());
  std::ranges::merge(a, b, both.begin(), {}, &span::begin, &span::begin);
  byte_runs joined;
  for (const span run : both) append(joined, run, least_gap(how));
  return joined;
}

byte_runs common_runs(const byte_runs& a, const byte_runs& b) {
  byte_runs both;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    if (const span common = intersection(*x, *y); !common.empty()) both.push_back(common);
    ++(x->end < y->end ? x : y);
  }
  return both;
}

int64_t bytes_in(const byte_runs& runs) {
  int64_t bytes = 0;
  for (const span run : runs) bytes += run.size();
  return bytes;
}

bool covers(const byte_runs& outer, const byte_runs& inner) {
  return std::ranges::all_of(inner, [&](span run) {
    const auto found = std::ranges::upper_bound(outer, run.begin, {}, &span::end);
    return found != outer.end() && found->covers(run);
  });
}

bool saves_much(int64_t bytes, int64_t of_span, const memory_limits& limits) {
  constexpr int64_t least_bytes = int64_t{8} << 20;
  if (limits.compacts == compaction::none || limits.storage == storage_choice::spans) return false;
  if (limits.storage == storage_choice::compact) return bytes > 0;
  return bytes >= least_bytes && (bytes >= of_span / 5 * 2 || of_span > limits.one_buffer);
}

bool is_worth_saving(int64_t bytes, int64_t of_span, const memory_limits& limits) {
  const int64_t least_bytes =
      limits.compacts == compaction::pages ? int64_t{1} << 18 : 4 * limits.page_bytes;
  return saves_much(bytes, of_span, limits) ||
         (limits.storage == storage_choice::automatic && least_bytes > 0 &&
          bytes >= std::max(least_bytes, of_span / 8));
}

bool has_gaps_to_save(const byte_runs& runs, const memory_limits& limits) {
  const int64_t spanned = bounds_of(runs).size();
  return is_worth_saving(spanned - bytes_in(runs), spanned, limits);
}

byte_runs pages_under(std::span<const span> runs, int64_t page) {
  byte_runs pages;
  for (const span run : runs)
    append(pages, {run.begin / page * page, (run.end + page - 1) / page * page}, 1);
  return pages;
}

held_layout span_layout(span bytes) {
  if (bytes.empty()) return {};
  const int64_t shift = rounded_down(bytes.begin);
  return {{bytes}, shift, bytes.end - shift, bytes.end - shift};
}

held_layout paged_layout(byte_runs runs, int64_t stagger) {
  held_layout made = span_layout(bounds_of(runs));
  made.bytes = 0;
  // Runs are a page apart, and so share none.
  for (const span run : runs) {
    made.bytes +=
        ((run.end - 1 + stagger) / page_bytes() - (run.begin + stagger) / page_bytes() + 1) *
        page_bytes();
  }
  made.runs = std::move(runs);
  return made;
}

held_layout mapped_layout(byte_runs runs, int64_t page) {
  held_layout made = span_layout(bounds_of(runs));
  made.bytes = 0;
  for (const span pages : pages_under(runs, page)) made.bytes += pages.size();
  made.runs = std::move(runs);
  return made;
}

std::optional<held_layout> folded_layout(const byte_runs& runs) {
  int64_t widest = 0;
  for (std::size_t i = 1; i < runs.size(); ++i)
    widest = std::max(widest, runs[i].begin - runs[i - 1].end);
  std::optional<held_layout> best;
  for (int64_t wide = widest; wide > 0; wide = wide * 2 / 3) {
    std::optional<held_layout> next = fold_at_gaps(runs, wide);
    if (next && (!best || next->bytes < best->bytes)) best = std::move(next);
    if (wide < least_gap(compaction::folds)) break;
  }
  return best;
}

} // namespace dcl::planner
