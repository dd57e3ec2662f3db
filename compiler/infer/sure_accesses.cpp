#include "compiler/infer/sure_accesses.hpp"

#include "compiler/infer/sure_nodes.hpp"

namespace dcl::infer {
namespace {

constexpr std::size_t most_sure_accesses = 256;
/// Stands for the last pass of a loop that one of its tests never ends.
const poly no_last_pass = poly::constant(two_to(40));

/// The last pass that a test lets a loop reach, if that can be told, and otherwise 0.
poly last_pass_under(const poly& goes_on, const atom* counter) {
  if (!goes_on.mentions(counter)) return select(goes_on, no_last_pass, 0);
  const atom* test = goes_on.as_atom();
  if (test->is != kind::at_least_zero && test->is != kind::nonzero) return 0;
  const auto [slope, start] = unwrapped(test->operands[0], counter).split(counter);
  if (slope == 0 || (slope + start).mentions(counter)) return 0;
  const poly passes = make(kind::quotient, {start, -slope});
  if (test->is == kind::nonzero) {
    const poly comes_to_zero = equal(make(kind::remainder, {start, slope}), 0);
    return select(comes_to_zero, maximum(passes, 0), 0);
  }
  return select(at_most(0, start), select(less(slope, 0), passes + 1, no_last_pass), 0);
}

class access_picker {
public:
  access_picker(const kernel_summary& summary, const launches& kernel)
      : summary_(summary), nodes_(kernel) {}

  sure_accesses pick() && {
    const bool has_writes = std::ranges::any_of(
        summary_.accesses, [](const access& one) { return one.does == access::act::store; });
    // Writes come first, as they are the last that the limit should leave out.
    for (const access& touched : summary_.accesses) {
      if (touched.does != access::act::load) add_write(touched);
    }
    for (const access& touched : summary_.accesses) {
      if (touched.does == access::act::load) add_read(touched, has_writes);
    }
    return {std::move(nodes_).all(), std::move(picked_)};
  }

private:
  void add_write(const access& touched) {
    const bool always_changes = touched.changes == 1;
    add(touched, 1, {.writes = true, .must_stay_inside = true, .can_race = always_changes});
    if (!always_changes) add(touched, touched.changes, {.writes = true, .can_race = true});
  }

  void add_read(const access& touched, bool has_writes) {
    const bool is_updated = std::ranges::any_of(summary_.accesses, [&](const access& other) {
      return other.does == access::act::store && other.address == touched.address &&
             other.bytes >= touched.bytes;
    });
    const poly is_used = has_writes ? use_of(touched, false) : 0;
    const poly is_result = touched.address.has(kinds(kind::element)) ? use_of(touched, true) : 0;
    add(touched, is_used,
        {.must_stay_inside = is_result == is_used, .can_race = true, .is_updated = is_updated});
    if (is_result != is_used) add(touched, is_result, {.must_stay_inside = true});
  }

  /// Under this condition, beyond the load's own, its value is sure to be used.
  [[nodiscard]] poly use_of(const access& load, bool only_results) const {
    std::vector<poly> ways;
    for (const access::use& use : load.uses) {
      std::vector<poly> parts = conjuncts(use.condition);
      std::erase_if(parts, [&](const poly& part) { return holds(load.guards, part); });
      const poly way = all_of(std::move(parts));
      if ((use.reaches_buffer || !only_results) && is_known(way, load.loop)) ways.push_back(way);
    }
    return any_of(std::move(ways));
  }

  /// Whether the value follows from the launch, its index buffers and the passes of this loop and
  /// of those round it.
  [[nodiscard]] bool is_known(const poly& value, int loop) const {
    return std::ranges::all_of(value.all_atoms(), [&](const atom* one) {
      if (one->is == kind::counter) return one->index >= 0 && summary_.is_within(loop, one->index);
      return one->is != kind::unknown && one->is != kind::address;
    });
  }

  /// Adds to `guards` what makes a pass sure where the loop's tests may wrap round.
  poly last_pass_of(int loop, std::vector<poly>& guards) const {
    const auto& [parent, counter, goes_on, carried, name] = summary_.loops[loop];
    if (!is_known(all_of(goes_on), loop)) return 0;
    poly last = no_last_pass;
    for (const poly& test : goes_on) {
      const poly own = last_pass_under(test, counter);
      last = last == no_last_pass ? own : minimum(last, own);
      if (!test.has(kinds(kind::wrap)) || !test.mentions(counter)) continue;
      guards.push_back(any_of(
          {equal(counter, 0),
           all_of({replaced(test, counter, 0), replaced(test, counter, counter - poly(1))})}));
    }
    return last.mentions(counter) ? 0 : select(less(last, no_last_pass), last, 0);
  }

  void add(const access& touched, const poly& condition, sure_site site) {
    const atom_list atoms = touched.address.atoms();
    const auto base = std::ranges::find(atoms, kind::address, &atom::is);
    if (condition == 0 || base == atoms.end() || (*base)->index < 0 ||
        picked_.size() == most_sure_accesses)
      return;
    const poly offset = touched.address - *base;
    std::vector<poly> guards = touched.guards;
    for (const poly& part : conjuncts(condition)) add_once(guards, part);
    const auto is_sure = [&](const poly& value) { return is_known(value, touched.loop); };
    if (!is_sure(offset) || !std::ranges::all_of(guards, is_sure)) return;

    site.parameter = (*base)->index;
    site.line = touched.line;
    site.tests_index = std::ranges::any_of(offset.all_atoms(), [&](const atom* one) {
      return one->is == kind::element &&
             std::ranges::any_of(guards, [&](const poly& guard) { return guard.mentions(one); });
    });
    sure_access made{std::move(site), {}, 0, static_cast<std::int64_t>(touched.bytes)};
    enclose(made, touched.loop, guards);
    made.offset = nodes_.node_of(offset, made.enclosures);
    picked_.push_back(std::move(made));
  }

  /// Each guard goes as far out as it can.
  void enclose(sure_access& made, int loop, std::vector<poly>& guards) {
    if (loop >= 0) {
      enclose(made, summary_.loops[loop].parent, guards);
      const int last = nodes_.node_of(last_pass_of(loop, guards), made.enclosures);
      made.enclosures.push_back({last, loop});
    }
    std::vector<poly> inner;
    for (const poly& guard : guards) {
      if (!is_known(guard, loop)) {
        inner.push_back(guard);
        continue;
      }
      const int condition = nodes_.node_of(guard, made.enclosures);
      made.enclosures.push_back({condition});
    }
    guards = std::move(inner);
  }

  const kernel_summary& summary_;
  sure_nodes nodes_;
  std::vector<sure_access> picked_;
};

} // namespace

sure_accesses sure_accesses_of(const kernel_summary& summary, const launches& kernel) {
  return access_picker(summary, kernel).pick();
}

} // namespace dcl::infer
