#include "runtime/planning/slices/gathers.hpp"

#include <algorithm>

#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/slices/slice_arithmetic.hpp"

namespace dcl::slices {
namespace {

std::optional<gather> gather_at(const slice_program& program, int touch) {
  const std::vector<slice_instruction>& all = program.slice.program;
  const auto varies = [&](int64_t at) { return at >= 0 && !program.about[at].is_uniform; };
  if (program.slice.sites[all[touch].b].writes || varies(all[touch].value)) return std::nullopt;
  gather found{touch, all[touch].a};
  while (all[found.load].does != code::load_element) {
    const slice_instruction& next = all[found.load];
    if (next.does < code::add || next.does >= code::select || varies(next.a) == varies(next.b))
      return std::nullopt;
    found.chain.insert(found.chain.begin(), found.load);
    found.load = varies(next.a) ? next.a : next.b;
  }
  return found;
}

/// Empty where an operation is not defined.
std::optional<int64_t> offset_for(int64_t index, const gather& one, const slice_program& program,
                                  const std::vector<std::optional<int64_t>>& uniform) {
  const std::vector<slice_instruction>& all = program.slice.program;
  std::optional<int64_t> value = index;
  for (const int at : one.chain) {
    const auto operand = [&](int from) {
      return from >= 0 && program.about[from].is_uniform ? uniform[from] : value;
    };
    const std::optional<int64_t> a = operand(all[at].a);
    const std::optional<int64_t> b = operand(all[at].b);
    value = a && b ? on_numbers(all[at], all[all[at].a].bits, *a, *b) : std::nullopt;
  }
  return value;
}

/// Indices that lie close together come once each and in order, which spares their union a sort.
template <typename Visit>
void for_each_index(const index_bytes& from, int bits, const regions::region& read, Visit visit) {
  const auto for_all = [&](auto use) {
    regions::for_each_run(blocks_of(read), [&](span run) {
      for (int64_t at = run.begin; at < run.end; ++at)
        use(integer_in(from.bytes, at * (bits / 8) - from.offset, bits).value());
    });
  };
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  for_all([&](int64_t index) { least = std::min(least, index), most = std::max(most, index); });
  if (read.empty() || wide_int{most} - least > wide_int{read.count()} * 64) return for_all(visit);
  std::vector<bool> is_there(most - least + 1);
  for_all([&](int64_t index) { is_there[index - least] = true; });
  for (int64_t at = 0; at < std::ssize(is_there); ++at) {
    if (is_there[at]) visit(least + at);
  }
}

} // namespace

std::vector<gather> gathers_of(const slice_program& program) {
  std::vector<gather> all;
  for (int at = 0; at < std::ssize(program.slice.program); ++at) {
    if (program.slice.program[at].does != code::touch) continue;
    if (std::optional<gather> found = gather_at(program, at)) all.push_back(*std::move(found));
  }
  return all;
}

void add_gathered(const gather& one, const walk_request& asked, const regions::region& read,
                  walk_findings& into) {
  const std::vector<slice_instruction>& all = asked.program.slice.program;
  const std::vector<std::optional<int64_t>> uniform = asked.program.uniform_values(asked.launch);
  const int bits = all[one.load].bits;
  const index_bytes from = asked.indices[all[one.load].b].value();
  const int64_t bytes = uniform[all[one.touch].value].value_or(0);

  for_each_index(from, bits, read, [&](int64_t index) {
    const std::optional<int64_t> offset = offset_for(index, one, asked.program, uniform);
    if (!offset) return;
    const int64_t first = floor_div(*offset, asked.element_bytes);
    const auto last = floor_div_wide(wide_int{*offset} + bytes - 1, asked.element_bytes);
    into.least_dropped = std::min(into.least_dropped, last < asked.elements ? first : INT64_MIN);
    if (last >= std::max<int64_t>(first, 0) && first < asked.elements)
      into.united.add(span{std::max<int64_t>(first, 0), static_cast<int64_t>(last + 1)});
  });
}

} // namespace dcl::slices
