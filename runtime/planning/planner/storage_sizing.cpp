#include "runtime/planning/planner/storage_sizing.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace dcl::planner {
namespace {

void remember(std::unordered_set<std::uint64_t>& steps, const step& seen) {
  constexpr std::size_t most_remembered = 1 << 12;
  if (steps.size() == most_remembered) steps.clear();
  steps.insert(seen.id);
}

bool is_one_run_over(const byte_runs& runs, span bytes) {
  return runs.size() == 1 && runs.front().covers(bytes);
}

constexpr int most_exact_growths = 12;

/// Pages are added where they are needed, while a fold that grows is copied.
bool has_pages(const memory_limits& limits) {
  return limits.compacts == compaction::pages || limits.page_bytes > 0;
}

/// The runs that are new, widened to whole blocks so that a layout grows only so often. A block
/// doubles with every 1,024 growths, up to a 1,024th of the buffer.
byte_runs in_whole_blocks(const byte_runs& runs, const byte_runs& held, int64_t whole_bytes,
                          int growths) {
  const int64_t block =
      std::min(int64_t{2048} << std::min(growths / 1024, 32), whole_bytes / 1024 + 1);
  byte_runs blocks;
  for (const span run : runs) {
    if (!covers(held, {run}))
      blocks.push_back({run.begin / block * block,
                        std::min((run.end + block - 1) / block * block, whole_bytes)});
  }
  return blocks;
}

void note_use(storage_sizing::widest_use& widest, const held_elements& needed,
              int64_t element_bytes, const step& coming) {
  if (!coming.launch) return;
  const std::vector<buffer_id>& passed = coming.launch->buffers;
  for (const regions::region& part : needed.parts) {
    if (part.count() * element_bytes <= widest.bytes) continue;
    widest = {coming.launch->kernel,
              static_cast<int>(std::ranges::find(passed, needed.buffer) - passed.begin()),
              part.count() * element_bytes};
  }
}

} // namespace

void storage_sizing::add_buffer(std::size_t element_bytes, int64_t elements) {
  const auto each = static_cast<int64_t>(element_bytes);
  buffers_.push_back({each, each * elements});
}

byte_runs storage_sizing::runs_of(const held_elements& needed) const {
  byte_runs all;
  for (const regions::region& part : needed.parts) {
    all = united(all,
                 runs_over(part, buffers_[index_of(needed.buffer)].element_bytes, limits_.compacts),
                 limits_.compacts);
  }
  return all;
}

/// A grid was chosen for its speed, and folds that keep on growing would be copied each time. Those
/// get their spans if there is surely room.
bool storage_sizing::keeps_gaps_out(const sized_buffer& buffer) const {
  constexpr std::size_t most_runs = 1 << 18;
  if ((buffer.needs_gaps && limits_.page_bytes == 0) || buffer.expected.size() > most_runs)
    return false;
  // The first planes of a march leave too little out to be worth it by themselves.
  if (!has_gaps_to_save(buffer.expected, limits_)) return buffer.growths <= most_exact_growths;
  const bool keeps_growing = buffer.growths > most_exact_growths && !has_pages(limits_);
  return (!buffer.is_cut_in_grid && !keeps_growing) || !has_room_for_span(buffer);
}

bool storage_sizing::has_room_for_span(const sized_buffer& buffer) const {
  return limits_.storage != storage_choice::compact &&
         span_layout(bounds_of(buffer.expected)).bytes <=
             std::min(limits_.one_buffer, limits_.all_buffers / std::ssize(buffers_));
}

bool storage_sizing::add_runs(sized_buffer& buffer, byte_runs added, const step& coming) const {
  // An elimination's pivots are evenly spaced too, and are shed once they have been used.
  if (coming.tasks[local_id_].part.cycle.period > 0) buffer.planes = {};
  if (covers(buffer.expected, added)) return false;
  if (std::optional<byte_runs> all =
          buffer.planes.foresee(added, buffer.whole_bytes, limits_.compacts);
      all && has_gaps_to_save(*all, limits_)) {
    added = *std::move(all);
  } else if (buffer.growths > most_exact_growths && has_pages(limits_) &&
             has_room_for_span(buffer)) {
    added = in_whole_blocks(added, buffer.expected, buffer.whole_bytes, buffer.growths);
  }
  buffer.expected = united(buffer.expected, added, limits_.compacts);
  if (buffer.expected.size() > 1) {
    ++buffer.growths;
    if (bytes_in(added) * 4 >= bytes_in(buffer.expected))
      buffer.is_cut_in_grid = std::popcount(coming.cut_dimensions) > 1;
  }
  if (!keeps_gaps_out(buffer)) buffer.expected = {bounds_of(buffer.expected)};
  return true;
}

void storage_sizing::expect(const step& coming) {
  const task& own = coming.tasks[local_id_];
  if (limits_.compacts == compaction::folds && !own.part.empty()) {
    for (const buffer_id id : coming.unfoldable) {
      sized_buffer& buffer = buffers_[index_of(id)];
      if (std::exchange(buffer.needs_gaps, true) || buffer.expected.empty()) continue;
      if (limits_.page_bytes == 0) buffer.expected = {bounds_of(buffer.expected)};
      buffer.wanted.reset();
    }
  }
  bool has_looked_at_runs = false;
  for (const held_elements& needed : own.spans) {
    sized_buffer& buffer = buffers_[index_of(needed.buffer)];
    const span bytes = buffer.bytes_of(needed.elements);
    if (is_one_run_over(buffer.expected, bytes)) continue;
    note_use(buffer.widest, needed, buffer.element_bytes, coming);
    if (is_worth_saving(buffer.whole_bytes, buffer.whole_bytes, limits_)) {
      if (expected_steps_.contains(coming.id)) return;
      has_looked_at_runs = true;
      if (!add_runs(buffer, runs_of(needed), coming)) continue;
    } else {
      buffer.expected = {hull(bounds_of(buffer.expected), bytes)};
    }
    buffer.wanted.reset();
  }
  if (has_looked_at_runs) remember(expected_steps_, coming);
}

std::vector<buffer_id> storage_sizing::lacking(const step& needed) const {
  const task& own = needed.tasks[local_id_];
  std::vector<buffer_id> found;
  for (const held_elements& next : own.spans) {
    const sized_buffer& buffer = buffers_[index_of(next.buffer)];
    if (is_one_run_over(buffer.held.runs, buffer.bytes_of(next.elements))) continue;
    if (buffer.held.runs.size() < 2 || !covers(buffer.held.runs, runs_of(next)))
      found.push_back(next.buffer);
  }
  for (const buffer_id id : needed.unfoldable) {
    if (!own.part.empty() && layout_of(id).folded && std::ranges::count(found, id) == 0)
      found.push_back(id);
  }
  return found;
}

bool storage_sizing::holds(const step& needed) {
  if (held_steps_.contains(needed.id)) return true;
  if (!lacking(needed).empty()) return false;
  const auto is_compact = [&](const held_elements& next) {
    return layout_of(next.buffer).runs.size() > 1;
  };
  if (std::ranges::any_of(needed.tasks[local_id_].spans, is_compact)) remember(held_steps_, needed);
  return true;
}

std::optional<held_layout> storage_sizing::compact_layout(const sized_buffer& buffer,
                                                          std::size_t number) const {
  const byte_runs& runs = buffer.expected;
  const int64_t spanned = span_layout(bounds_of(runs)).bytes;
  if (limits_.compacts == compaction::pages) {
    held_layout paged = paged_layout(runs, stagger_of(number));
    return is_worth_saving(spanned - paged.bytes, spanned, limits_)
               ? std::optional(std::move(paged))
               : std::nullopt;
  }
  const bool keeps_growing = buffer.growths > most_exact_growths && has_room_for_span(buffer);
  std::optional<held_layout> folded =
      buffer.needs_gaps || keeps_growing ? std::nullopt : folded_layout(runs);
  if (folded && !saves_much(spanned - folded->bytes, spanned, limits_)) folded.reset();
  if (limits_.page_bytes == 0) return folded;
  // A fold takes another build of each kernel, and slows it, so it must save a good deal more.
  held_layout mapped = mapped_layout(runs, limits_.page_bytes);
  const int64_t least_gain = limits_.storage == storage_choice::compact
                                 ? mapped.bytes / 8
                                 : std::max(mapped.bytes / 8, 4 * limits_.page_bytes);
  if (folded && mapped.bytes - folded->bytes > least_gain) return folded;
  return mapped.bytes < spanned ? std::optional(std::move(mapped)) : std::nullopt;
}

held_layout storage_sizing::layout_for(const sized_buffer& buffer, std::size_t number) const {
  std::optional<held_layout> compact =
      buffer.expected.size() > 1 ? compact_layout(buffer, number) : std::nullopt;
  return compact ? *std::move(compact) : span_layout(bounds_of(buffer.expected));
}

const held_layout& storage_sizing::wanted_for(std::size_t buffer) {
  std::optional<held_layout>& wanted = buffers_[buffer].wanted;
  return wanted ? *wanted : wanted.emplace(layout_for(buffers_[buffer], buffer));
}

storage_sizing::demand storage_sizing::expected() {
  demand all;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const int64_t bytes = wanted_for(i).bytes;
    all.total_bytes += bytes;
    if (bytes <= all.largest_bytes) continue;
    all.largest_bytes = bytes;
    all.largest = buffer_id{static_cast<int>(i)};
  }
  all.fits = all.largest_bytes <= limits_.one_buffer && all.total_bytes <= limits_.all_buffers;
  return all;
}

/// A span that keeps on growing gets room ahead of it, so that its data is not copied each time.
void storage_sizing::make_roomy(sized_buffer& buffer, held_layout& wider, int64_t& spare) const {
  if (++buffer.widenings <= 3 || wider.runs.size() > 1) return;
  const span held = bounds_of(buffer.held.runs);
  span run = bounds_of(wider.runs);
  const int64_t room = run.size() / buffer.element_bytes / 4 * buffer.element_bytes;
  if (run.begin < held.begin) run.begin = std::max<int64_t>(run.begin - room, 0);
  if (run.end > held.end) run.end = std::min(run.end + room, buffer.whole_bytes);
  held_layout roomy = span_layout(run);
  if (roomy.bytes - wider.bytes > spare / 2 || roomy.bytes > limits_.one_buffer) return;
  spare -= roomy.bytes - wider.bytes;
  wider = std::move(roomy);
}

std::vector<buffer_id> storage_sizing::widen(const step& needed) {
  std::vector<buffer_id> changed = lacking(needed);
  int64_t spare = limits_.all_buffers - expected().total_bytes;
  for (const buffer_id id : changed) {
    sized_buffer& buffer = buffers_[index_of(id)];
    held_layout wider = wanted_for(index_of(id));
    make_roomy(buffer, wider, spare);
    buffer.expected = wider.runs;
    buffer.wanted = buffer.held = std::move(wider);
    note_regret(buffer);
  }
  note_peak();
  note_growth();
  return changed;
}

void storage_sizing::note_peak() {
  if (held_bytes() <= peak_.held_bytes) return;
  peak_ = {held_bytes()};
  for (const sized_buffer& buffer : buffers_) {
    if (buffer.held.bytes > 0) peak_.whole_bytes += buffer.whole_bytes;
    if (buffer.held.bytes > peak_.largest_held)
      peak_ = {peak_.held_bytes, peak_.whole_bytes, buffer.held.bytes, buffer.whole_bytes,
               buffer.widest};
  }
}

int64_t storage_sizing::held_bytes() const {
  int64_t total = 0;
  for (const sized_buffer& buffer : buffers_) total += buffer.held.bytes;
  return total;
}

void storage_sizing::adopt(buffer_id buffer, const held_layout& layout) {
  if (layout_of(buffer) == layout) return;
  release(buffer);
  sized_buffer& adopted = buffers_[index_of(buffer)];
  adopted.expected = layout.runs;
  adopted.wanted = adopted.held = layout;
}

void storage_sizing::release(buffer_id buffer) {
  sized_buffer& released = buffers_[index_of(buffer)];
  released = {released.element_bytes, released.whole_bytes};
  expected_steps_.clear();
  held_steps_.clear();
}

} // namespace dcl::planner
