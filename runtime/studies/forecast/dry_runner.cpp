#include "runtime/studies/forecast/dry_runner.hpp"

#include <algorithm>

#include "runtime/planning/planner/patterns.hpp"

namespace dcl::forecast {
namespace {

/// Adds the step, and returns whether it is new.
bool is_new_in(std::unordered_set<std::uint64_t>& seen, const planner::step& planned) {
  constexpr std::size_t most_remembered = 1 << 16;
  if (seen.contains(planned.id)) return false;
  if (seen.size() == most_remembered) seen.clear();
  return seen.insert(planned.id).second;
}

} // namespace

dry_runner::dry_runner(const dry_job& played) : played_(played) {
  const placement& placed = played.placed;
  const planner::team_layout layout{
      placed.ranks() % placed.ranks_per_node() == 0 ? placed.ranks_per_node() : 1,
      played.basis.on && played.basis.on->device.is_gpu};
  devices_.workers =
      std::make_shared<const planner::team>(std::vector<int64_t>(placed.ranks(), 1), layout);
  for (int rank = 0; rank < placed.ranks(); ++rank) target_.workers.push_back({rank});
  target_.is_host_addressable = {!layout.has_gpus};
  target_.has_graphs = {false};
  target_.least_work_to_overlap = played.least_work_to_overlap;
  if (layout.has_gpus) target_.longest_whole_message = planner::piece_bytes;
  target_.route_between = [&played](worker_id a, worker_id b) {
    return played.route_between(static_cast<int>(a), static_cast<int>(b));
  };
  for (const int rank : played.sample.ranks()) {
    devices_.local.push_back(worker_id{rank});
    memory_.emplace_back(played.limits_of(rank), memory_.size());
  }
}

void dry_runner::add_buffer(const type& element, int64_t elements) {
  target_.elements.push_back(element);
  values.add_buffer(element.bytes, elements);
  for (planner::storage_sizing& memory : memory_) memory.add_buffer(element.bytes, elements);
}

void dry_runner::expect(const std::shared_ptr<const planner::step>& coming) {
  for (const planner::buffer_use& use : coming->uses) {
    if (use.writes || !use.merges.empty()) values.forget(use.buffer);
  }
  on_step(coming);
  if (!is_new_in(expected_, *coming)) return;
  for (planner::storage_sizing& memory : memory_) memory.expect(*coming);
}

bool dry_runner::may_shed(const planner::step& current) const {
  return std::ranges::any_of(
      memory_, [&](const planner::storage_sizing& memory) { return memory.may_shed(current); });
}

void dry_runner::shed(std::span<const planner::step* const> coming) {
  for (planner::storage_sizing& memory : memory_) {
    if (memory.shed(coming).empty()) continue;
    expected_.clear();
    held_.clear();
  }
}

void dry_runner::hold(const planner::step& needed) {
  if (!is_new_in(held_, needed)) return;
  for (planner::storage_sizing& memory : memory_) {
    if (memory.holds(needed)) continue;
    fits_ = fits_ && memory.expected().fits;
    memory.widen(needed);
  }
}

void dry_runner::run(const executor::invocation& current, const planner::step* next) {
  hold(*current.planned);
  if (next != nullptr) hold(*next);
}

const std::byte* dry_runner::read(std::size_t /*local_id*/, buffer_id buffer,
                                  const regions::region& elements) {
  on_indices(buffer);
  return values.read(buffer, elements);
}

void dry_runner::read_into(std::byte* to, std::size_t local_id, buffer_id buffer,
                           const regions::region& elements) {
  std::copy_n(read(local_id, buffer, elements),
              elements.count() * target_.elements[index_of(buffer)].bytes, to);
}

/// Only a worker that is alone asks, to see whether it must warn of stray indices. Zeros are in
/// every buffer's bounds, and so spare it an inspection that would change no figure.
void dry_runner::reduce(std::size_t /*local_id*/, buffer_id /*buffer*/,
                        const regions::region& /*elements*/, device::partial_reduction& into) {
  const std::array<std::byte, sizeof(int64_t)> zero{};
  into.add(zero.data(), 1);
}

void dry_runner::release(buffer_id buffer) {
  for (planner::storage_sizing& memory : memory_) memory.release(buffer);
  expected_.clear();
  held_.clear();
}

pipeline::inspection_message dry_runner::deliver(const pipeline::inspection_message& sent) {
  pipeline::inspection_message arrived = sent;
  std::erase_if(arrived.lists, [&](const planner::inspection::index_list& next) {
    return !std::ranges::binary_search(devices_.local, next.to);
  });
  return arrived;
}

pipeline::inspection_message dry_runner::publish(const pipeline::inspection_message& sent) {
  if (!played_.sample.is_all()) throw needs_all_ranks{};
  return sent;
}

} // namespace dcl::forecast
