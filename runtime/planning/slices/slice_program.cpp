#include "runtime/planning/slices/slice_program.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "runtime/planning/slices/slice_arithmetic.hpp"

namespace dcl::slices {
namespace {

bool is_operation(code does) { return does >= code::add && does <= code::select; }

bool has_value(code does) {
  return does <= code::phi || (does >= code::pointer && does <= code::load_private);
}

/// The instructions whose values it uses.
std::vector<int> operands_of(const slice_instruction& one) {
  std::vector<int> used;
  if (is_operation(one.does) || one.does > code::pointer || one.does == code::jump ||
      one.does == code::move || one.does == code::touch)
    used.push_back(one.a);
  if (is_operation(one.does)) used.push_back(one.b);
  if (one.does == code::select || one.does == code::touch || one.does == code::store_local ||
      one.does == code::store_private)
    used.push_back(static_cast<int>(one.value));
  std::erase(used, -1);
  return used;
}

} // namespace

slice_program::slice_program(address_slice made)
    : slice(std::move(made)), about(slice.program.size()) {
  find_loops();
  find_uniform_values();
  find_lifetimes();
  allocate_registers();
}

void slice_program::find_loops() {
  const std::vector<slice_instruction>& program = slice.program;
  std::set<int> indexed;
  for (int at = 0; at < std::ssize(program); ++at) {
    if (program[at].does == code::load_element) indexed.insert(program[at].b);
    if (program[at].does != code::jump || program[at].b > at) continue;
    int end = at;
    while (program[end].does != code::block) ++end;
    loops.push_back({{program[at].b, end}});
  }
  index_parameters.assign(indexed.begin(), indexed.end());
  std::ranges::sort(loops, {}, [](const loop& one) { return one.extent.begin; });
  for (int number = 0; number < std::ssize(loops); ++number) {
    loop& one = loops[number];
    const int outer = about[one.extent.begin].in_loop;
    one.depth = outer < 0 ? 0 : loops[outer].depth + 1;
    for (int64_t at = one.extent.begin; at < one.extent.end; ++at) {
      about[at].in_loop = number;
      one.reads_buffers = one.reads_buffers || program[at].does == code::load_element;
      one.writes_arrays = one.writes_arrays || program[at].does == code::store_private;
    }
  }
}

void slice_program::find_uniform_values() {
  std::vector<bool> follows_arguments(about.size());
  std::set<int> inputs;
  std::set<int> indexed;
  for (int at = 0; at < std::ssize(about); ++at) {
    const slice_instruction& one = slice.program[at];
    const std::vector<int> used = operands_of(one);
    const bool is_pure =
        is_operation(one.does) || one.does == code::load_argument || one.does == code::load_table;
    about[at].is_uniform =
        one.does == code::constant || one.does == code::pointer ||
        (one.does >= code::local_size && one.does <= code::argument) ||
        (is_pure && std::ranges::all_of(used, [&](int from) { return about[from].is_uniform; }));
    follows_arguments[at] =
        one.does == code::argument || one.does == code::pointer ||
        one.does == code::load_argument ||
        std::ranges::any_of(used, [&](int from) { return follows_arguments[from]; });
    if (about[at].is_uniform) continue;
    if (one.does == code::load_argument) indexed.insert(one.b);
    for (const int from : used) {
      if (about[from].is_uniform && follows_arguments[from]) inputs.insert(from);
    }
  }
  inputs_.assign(inputs.begin(), inputs.end());
  indexed_arguments_.assign(indexed.begin(), indexed.end());
}

void slice_program::find_lifetimes() {
  for (int at = 0; at < std::ssize(about); ++at) lifetimes_.push_back({at, at + 1});
  for (int at = 0; at < std::ssize(about); ++at) {
    const slice_instruction& one = slice.program[at];
    // All the moves of a jump are made at once, after it has been taken.
    int end = at + 1;
    while (end < std::ssize(about) && slice.program[end].does == code::move) ++end;
    for (const int used : operands_of(one)) lifetimes_[used] = hull(lifetimes_[used], {at, end});
    if (one.does == code::move) lifetimes_[one.b] = hull(lifetimes_[one.b], {at, end});
  }
  // What a loop takes from before it lasts through all its passes.
  for (const loop& around : loops) {
    for (span& life : lifetimes_) {
      if (life.begin < around.extent.begin && life.end > around.extent.begin)
        life.end = std::max(life.end, around.extent.end);
    }
  }
}

void slice_program::allocate_registers() {
  int deepest = 0;
  for (const loop& one : loops) deepest = std::max(deepest, one.depth + 1);
  slots.begin = register_count = position_registers + deepest;
  for (const address_slice::private_array& array : slice.arrays) {
    array_registers.push_back(register_count);
    register_count += static_cast<int>(array.slots);
  }
  slots.end = register_count;

  std::vector<int> order(about.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int at) { return lifetimes_[at].begin; });
  // Each register that has been used, by where it becomes free.
  std::set<std::pair<int64_t, int>> used;
  for (const int at : order) {
    if (about[at].is_uniform || !has_value(slice.program[at].does)) continue;
    const bool is_free = !used.empty() && used.begin()->first <= lifetimes_[at].begin;
    about[at].held_in = is_free ? used.extract(used.begin()).value().second : register_count++;
    used.emplace(lifetimes_[at].end, about[at].held_in);
  }
}

std::vector<int> slice_program::live_at(int place) const {
  std::vector<int> live(slots.end);
  std::iota(live.begin(), live.end(), 0);
  for (std::size_t at = 0; at < about.size(); ++at) {
    if (about[at].held_in >= 0 && lifetimes_[at].begin < place && place < lifetimes_[at].end)
      live.push_back(about[at].held_in);
  }
  return live;
}

std::span<const std::byte> slice_program::constant_bytes(const slice_instruction& load,
                                                         const slice_launch& launch) const {
  if (load.does == code::load_table) return std::as_bytes(std::span(slice.tables[load.b]));
  const span place = launch.places[load.does == code::argument ? load.a : load.b];
  return launch.values.subspan(place.begin, place.size());
}

std::optional<int64_t> slice_program::constant_at(const slice_instruction& load, int64_t offset,
                                                  const slice_launch& launch) const {
  return integer_in(constant_bytes(load, launch), offset, load.bits);
}

std::vector<std::optional<int64_t>> slice_program::uniform_values(
    const slice_launch& launch) const {
  std::vector<std::optional<int64_t>> values(about.size());
  const auto value_of = [&](const slice_instruction& one) -> std::optional<int64_t> {
    switch (one.does) {
      case code::constant: return held_as(one.value, one.bits);
      case code::local_size: return launch.sizes.local.at(one.value);
      case code::group_count: return launch.sizes.groups(static_cast<int>(one.value));
      case code::global_offset: return launch.sizes.offset.at(one.value);
      case code::real_slack: return launch.real_slack;
      case code::pointer: return launch.addresses[one.b];
      case code::argument: return constant_at(one, one.value, launch);
      default: break;
    }
    const std::optional<int64_t> a = values[one.a];
    if (!a) return std::nullopt;
    if (!is_operation(one.does)) return constant_at(one, *a, launch);
    if (one.does == code::select) return values[*a != 0 ? one.b : one.value];
    const std::optional<int64_t> b = one.b < 0 ? a : values[one.b];
    return b ? on_numbers(one, slice.program[one.a].bits, *a, *b) : std::nullopt;
  };
  for (std::size_t at = 0; at < about.size(); ++at) {
    if (about[at].is_uniform) values[at] = value_of(slice.program[at]);
  }
  return values;
}

void slice_program::append_inputs(std::vector<int64_t>& key, const slice_launch& launch) const {
  const std::vector<std::optional<int64_t>> values = uniform_values(launch);
  for (const int input : inputs_)
    key.insert(key.end(), {values[input] ? 1 : 0, values[input].value_or(0)});
  for (const int parameter : indexed_arguments_) {
    const span place = launch.places[parameter];
    for (const std::byte next : launch.values.subspan(place.begin, place.size()))
      key.push_back(static_cast<int64_t>(next));
  }
}

} // namespace dcl::slices
