#include "runtime/execution/kernels/guard_tables.hpp"

#include "runtime/planning/regions/blocks.hpp"

namespace dcl::kernels {
namespace {

constexpr int64_t words_in_page = elements_in_page / 32;

/// The words of all the maps. Two pages at the start serve wherever none or all are named.
class map_writer {
public:
  /// Returns the index of the table. Elements count from the start of `bounds`.
  int64_t add(const std::vector<span>& runs, span bounds) {
    if (words.empty()) {
      words.resize(words_in_page, 0);
      words.resize(2 * words_in_page, ~0U);
    }
    const int64_t table = std::ssize(words);
    words.resize(table + floor_div(bounds.size() - 1, elements_in_page) + 1, empty_page);
    for (const span run : runs) {
      for (int64_t at = run.begin - bounds.begin; at < run.end - bounds.begin;) {
        const int64_t page = at / elements_in_page;
        const int64_t end = std::min(run.end - bounds.begin, (page + 1) * elements_in_page);
        set(table + page, {at - page * elements_in_page, end - page * elements_in_page});
        at = end;
      }
    }
    return table;
  }

  std::vector<std::uint32_t> words;

private:
  static constexpr std::uint32_t empty_page = 0;
  static constexpr std::uint32_t full_page = words_in_page;

  void set(int64_t entry, span within) {
    if (within.size() == elements_in_page) {
      words[entry] = full_page;
      return;
    }
    if (words[entry] == empty_page) {
      ensure(words.size() < UINT32_MAX - words_in_page, "a guard's maps have under 2^32 words");
      words[entry] = static_cast<std::uint32_t>(words.size());
      words.resize(words.size() + words_in_page);
    }
    for (int64_t bit = within.begin; bit < within.end; bit = (bit / 32 + 1) * 32) {
      const int64_t count = std::min(within.end - bit, 32 - bit % 32);
      words[words[entry] + bit / 32] |= ~0U >> (32 - count) << bit % 32;
    }
  }
};

/// `overhang` is how many elements an access may reach past an end of the buffer that is named.
guard_kind set_limits(guard_limits::side& side, const regions::region& named, int64_t elements,
                      int64_t overhang, int64_t element_bytes, map_writer& maps) {
  std::vector<span> runs;
  for_each_run(blocks_of(named), [&](span run) {
    runs.push_back({run.begin == 0 ? -overhang : run.begin,
                    run.end == elements ? elements + overhang : run.end});
  });
  const span bounds = runs.empty() ? span{} : hull(runs.front(), runs.back());
  side = {bounds.begin * element_bytes, bounds.size() * element_bytes};
  if (named.count() == named.bounds().size()) return guard_kind::span;
  side.table = maps.add(runs, bounds);
  return guard_kind::map;
}

} // namespace

guard_tables::guard_tables(const device::device_context& on, const kernel_description& described,
                           const std::vector<planner::guarded_pointer>& pointers,
                           const std::vector<std::size_t>& element_bytes) {
  map_writer written;
  for (const planner::guarded_pointer& pointer : pointers) {
    const auto each = static_cast<int64_t>(element_bytes[limits.size()]);
    const int64_t elements = pointer.elements;
    const clause_standing& clauses = described.parameters[pointer.parameter].clauses;
    guard_limits& made = limits.emplace_back(guard_limits{{}, {}, elements * each});
    // A vector that is loaded at an edge may have lanes outside, which are not used.
    const guard_kind reads = clauses.guards_reads
                                 ? set_limits(made.reads, pointer.readable, elements,
                                              widest_folded_access, each, written)
                                 : guard_kind::none;
    const guard_kind writes = clauses.guards_writes ? set_limits(made.writes, pointer.writable,
                                                                 elements, 0, each, written)
                                                    : guard_kind::none;
    const auto before = std::span(described.parameters).first(pointer.parameter);
    options +=
        guard_option(std::ranges::count(before, passing::global_pointer, &kernel_parameter::passed),
                     each, reads, writes);
  }
  if (on.can().fuses_as_written) options += std::string(" -D") + branching_macro;
  if (!written.words.empty())
    maps = on.allocate(std::span(written.words).size_bytes(), written.words.data());
}

} // namespace dcl::kernels
