// A part comes to own all that its `writes` names, so its `needs` must have whatever of that it may
// leave as it is. Every choice here keeps that so.
#include "runtime/planning/planner/narrowing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace dcl::planner {
namespace {

using slices::knowledge;

constexpr access_kinds stores{.stores = true};
constexpr access_kinds loads{.loads = true};
constexpr access_kinds loads_and_stores{true, true};

std::shared_ptr<const access_set> sliced(const std::shared_ptr<const access_set>& wide,
                                         slice_source from) {
  return wide ? std::make_shared<const access_set>(wide, std::move(from)) : nullptr;
}

bool is_regular(const buffer_use& use) {
  return (!use.needs || use.needs->is_regular()) && (!use.writes || use.writes->is_regular());
}

bool is_narrowed(const buffer_use& use) {
  return (use.needs && use.needs->sliced() != nullptr) ||
         (use.writes && use.writes->sliced() != nullptr);
}

} // namespace

bool narrowing::is_inferred(buffer_id buffer) const {
  const kernel_facts& kernel = job_[request_.kernel];
  for (std::size_t p = 0; p < request_.buffers.size(); ++p) {
    if (request_.buffers[p] == buffer && !kernel.standing_of(p).is_inferred()) return false;
  }
  return !kernel.slices.empty();
}

kernel_state::pointer& narrowing::state_of(buffer_id buffer) {
  const auto first = std::ranges::find(request_.buffers, buffer) - request_.buffers.begin();
  return job_.kernel_states[index_of(request_.kernel)].pointers[static_cast<int>(first)];
}

/// For each dimension that has several groups, the two halves of the launch.
std::vector<group_box> narrowing::samples() const {
  std::vector<group_box> halves;
  for (int d = 0; d < 3; ++d) {
    const int64_t groups = request_.sizes.groups(d);
    if (groups == 1) continue;
    for (const span half : {span{0, groups / 2}, span{groups / 2, groups}})
      halves.emplace_back(group_box::whole(request_.sizes)).along.at(d) = half;
  }
  return halves;
}

/// Whether the last dimension that has several groups could not be cut.
bool narrowing::collides(const buffer_use& use) const {
  if (!use.writes || !use.writes->is_regular() || use.writes->separates(0b111)) return false;
  const std::vector<group_box> halves = samples();
  return !halves.empty() && meet(use.writes->of(halves.end()[-2]), use.writes->of(halves.back()));
}

bool narrowing::is_read_widely(const buffer_use& use) const {
  constexpr std::size_t least_bytes = 1 << 16;
  if (use.writes || use.needs->whole().count() * job_[use.buffer].element_bytes < least_bytes)
    return false;
  return std::ranges::all_of(samples(), [&](const group_box& half) {
    return use.needs->of(half).count() * 8 > use.needs->whole().count() * 7;
  });
}

/// Any element less may let a launch be cut, but a read has to save an eighth.
bool narrowing::is_gain(const access_set& wide, const access_set& narrow, bool writes) const {
  const auto is_less = [&](const regions::region& before, const regions::region& after) {
    return writes ? after.count() < before.count() : after.count() * 8 < before.count() * 7;
  };
  return !wide.is_regular() || is_less(wide.whole(), narrow.whole()) ||
         std::ranges::any_of(samples(), [&](const group_box& half) {
           return is_less(wide.of(half), narrow.of(half));
         });
}

buffer_use narrowing::without_indices(const buffer_use& wide,
                                      const std::shared_ptr<const sliced_buffer>& found) const {
  const bool knows_loads = found->known(loads) == knowledge::exact;
  if (found->known(stores) != knowledge::exact || (!knows_loads && !is_regular(wide))) return wide;
  // With no regular clause to hold them in, stores may be found that `overwrites` does not name.
  const bool is_held_in = !wide.writes || wide.writes->is_regular();
  if (!is_held_in && (!wide.needs || wide.needs->is_regular())) return wide;
  buffer_use narrow{wide.buffer, wide.needs, sliced(wide.writes, {found, stores})};
  if (knows_loads) narrow.needs = sliced(wide.needs, {found, loads_and_stores});
  const bool gains = (wide.writes && is_gain(*wide.writes, *narrow.writes, true)) ||
                     (wide.needs && knows_loads && is_gain(*wide.needs, *narrow.needs, false));
  return gains ? narrow : wide;
}

bool narrowing::is_worth_inspecting(const buffer_use& use, const sliced_buffer& found) {
  if (use.writes) {
    return found.known(stores) == knowledge::needs_indices &&
           (is_regular(use)
                ? collides(use)
                : state_of(use.buffer).has_loose_writes && use.needs && !use.needs->is_regular());
  }
  return found.known(loads) == knowledge::needs_indices &&
         (!use.needs->is_regular() || is_read_widely(use));
}

buffer_use narrowing::with_indices(const buffer_use& wide,
                                   const std::shared_ptr<const sliced_buffer>& found) {
  memory_key version;
  for (const int parameter : found->index_parameters()) {
    const buffer_id indices = request_.buffers[parameter];
    version.insert(version.end(), {static_cast<int>(indices), job_[indices].version});
  }
  // The count sets the key apart from that of the use with no inspection, even if it is 0.
  memory_key key = version;
  key.push_back(std::ssize(version));
  for (const void* object :
       std::initializer_list<const void*>{wide.needs.get(), wide.writes.get(), found.get()})
    append_key(key, object);
  if (const auto known = memory_.narrowed_uses.find(key); known != memory_.narrowed_uses.end())
    return known->second;

  // The host takes far longer over each index than the kernel does, which pays only if the indices
  // last, or if there is no room to do without. Clauses that read indices are no quicker.
  kernel_state::pointer& state = state_of(wide.buffer);
  const int64_t affordable = 4 + job_.kernel_states[index_of(request_.kernel)].launches / 16;
  state.has_restless_indices = state.has_restless_indices || ++state.inspections > affordable;
  if (state.has_restless_indices && is_regular(wide) && job_.could_hold_everything()) return wide;

  buffer_use narrow = wide;
  narrow.writes = sliced(wide.writes, {found, stores, version});
  if (found->known(loads) != knowledge::none || !is_regular(wide))
    narrow.needs = sliced(wide.needs, {found, wide.writes ? loads_and_stores : loads, version});
  memory_.weigh(1);
  return memory_.narrowed_uses[key] = narrow;
}

buffer_use narrowing::narrowed(const buffer_use& wide, bool may_inspect) {
  if (!wide.merges.empty() || !is_inferred(wide.buffer)) return wide;
  kernel_state::pointer& state = state_of(wide.buffer);
  memory_key key;
  append_key(key, wide.needs.get());
  append_key(key, wide.writes.get());
  // A use that has been passed over once stays so, or a loop would not come back to one state.
  if (memory_.narrowed_uses.contains(key)) return wide;
  if (state.trials_to_skip > 0 && is_regular(wide) && !collides(wide)) {
    --state.trials_to_skip;
    return memory_.narrowed_uses[key] = wide;
  }
  const std::shared_ptr<const sliced_buffer> found =
      sliced_buffer::of(job_, memory_, request_, wide.buffer);
  if (!found) return wide;

  append_key(key, found.get());
  const auto [known, is_new] = memory_.narrowed_uses.try_emplace(key, wide);
  const bool reads_indices = (wide.needs && wide.needs->indirection() > 0) ||
                             (wide.writes && wide.writes->indirection() > 0);
  if (is_new && !reads_indices) known->second = without_indices(wide, found);
  buffer_use chosen = known->second;
  const bool needs_indices = !is_narrowed(chosen) && is_worth_inspecting(wide, *found);
  if (is_new) {
    constexpr int most_doublings = 10;
    state.fruitless_trials = is_narrowed(chosen) || needs_indices
                                 ? 0
                                 : std::min(state.fruitless_trials + 1, most_doublings);
    state.trials_to_skip = (int64_t{1} << state.fruitless_trials) / 4;
  }
  if (needs_indices && may_inspect) chosen = with_indices(wide, found);
  if (is_narrowed(chosen)) rely_on(*found, needs_indices);
  chosen.buffer = wide.buffer;
  return chosen;
}

bool narrowing::distrust(const buffer_use& use) {
  return !use.writes->is_regular() && !is_narrowed(use) && is_inferred(use.buffer) &&
         !std::exchange(state_of(use.buffer).has_loose_writes, true);
}

void narrowing::rely_on(const sliced_buffer& found, bool reads_indices) {
  kernel_state& kernel = job_.kernel_states[index_of(request_.kernel)];
  const std::size_t before = kernel.sliced_pointers.size() + kernel.index_parameters.size();
  kernel.sliced_pointers.insert(found.pointers().begin(), found.pointers().end());
  if (reads_indices)
    kernel.index_parameters.insert(found.index_parameters().begin(),
                                   found.index_parameters().end());
  if (kernel.sliced_pointers.size() + kernel.index_parameters.size() > before)
    has_new_inputs_ = true;
}

std::shared_ptr<const sliced_buffer> narrowing::relied_on(buffer_id buffer) {
  std::shared_ptr<const sliced_buffer> found =
      is_inferred(buffer) ? sliced_buffer::of(job_, memory_, request_, buffer) : nullptr;
  if (found) rely_on(*found, false);
  return found;
}

void narrowing::check_overflows() {
  const kernel_facts& kernel = job_[request_.kernel];
  for (const buffer_id buffer : request_.buffers) {
    if (buffer == buffer_id::none || volume(job_[buffer].extents) <= most_int_elements) continue;
    const std::shared_ptr<const sliced_buffer> found =
        sliced_buffer::of(job_, memory_, request_, buffer);
    if (!found || !found->overflowing()) continue;
    const auto& [parameter, site] = *found->overflowing();
    throw run_error(fmt::format(
        "the index with which '{}' {} '{}'{} overflows an int, as that buffer has {} elements\n"
        "Compute the index in 64 bits, starting with its first product. dcl does that for most "
        "OpenCL kernels, if --set gives it the sizes when it builds the job.",
        kernel.name, site.writes ? "writes" : "reads", kernel.parameter_names[parameter],
        site.line.empty() ? "" : " at " + site.line, volume(job_[buffer].extents)));
  }
}

} // namespace dcl::planner
