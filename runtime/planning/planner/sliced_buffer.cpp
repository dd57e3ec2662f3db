#include "runtime/planning/planner/sliced_buffer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dcl::planner {
namespace {

/// Equal for pointers that are given one buffer, and otherwise further apart than any index
/// reaches.
std::vector<int64_t> addresses_of(const launch_request& request) {
  std::vector<int64_t> addresses;
  addresses.reserve(request.buffers.size());
  for (const buffer_id buffer : request.buffers) {
    const int64_t first = std::ranges::find(request.buffers, buffer) - request.buffers.begin();
    addresses.push_back(buffer == buffer_id::none ? 0 : (first + 1) << 50);
  }
  return addresses;
}

bool is_changed(const job_state& job, const launch_request& request, buffer_id buffer) {
  return std::ranges::any_of(
      job[request.kernel].function->accesses, [&](const clauses::access& one) {
        return one.mode != clauses::access_mode::reads && request.buffers[one.parameter] == buffer;
      });
}

template <typename Visit>
void for_each_kind(access_kinds kinds, Visit visit) {
  if (kinds.loads) visit(0);
  if (kinds.stores) visit(1);
}

} // namespace

void append_slice_inputs(memory_key& key, const job_state& job, const launch_request& request,
                         int parameter) {
  const kernel_facts& kernel = job[request.kernel];
  kernel.slices[parameter]->append_inputs(
      key, {request.sizes, request.values, kernel.argument_places, addresses_of(request)});
}

std::shared_ptr<const sliced_buffer> sliced_buffer::of(const job_state& job, planner_memory& memory,
                                                       const launch_request& request,
                                                       buffer_id buffer) {
  const kernel_facts& kernel = job[request.kernel];
  if (kernel.slices.empty()) return nullptr;
  memory_key key = addresses_of(request);
  key.insert(key.end(), {static_cast<int>(request.kernel), volume(job[buffer].extents),
                         static_cast<int64_t>(job[buffer].element_bytes)});
  append_key(key, request.sizes);
  for (int p = 0; p < std::ssize(request.buffers); ++p) {
    if (request.buffers[p] != buffer) continue;
    if (!kernel.slices[p]) return nullptr;
    key.push_back(p);
    append_slice_inputs(key, job, request, p);
  }
  std::shared_ptr<const sliced_buffer>& known = memory.sliced_buffers[key];
  if (known) return known;
  known = std::make_shared<const sliced_buffer>(job, request, buffer);
  for (const slices::walk_result& one : known->walks_)
    memory.weigh(one.accesses[0].by_item.size() + one.accesses[1].by_item.size());
  return known;
}

sliced_buffer::sliced_buffer(const job_state& job, const launch_request& request, buffer_id buffer)
    : sizes_(request.sizes),
      values_(request.values),
      places_(job[request.kernel].argument_places),
      addresses_(addresses_of(request)),
      element_bytes_(static_cast<int64_t>(job[buffer].element_bytes)),
      elements_(volume(job[buffer].extents)) {
  for (int p = 0; p < std::ssize(request.buffers); ++p) {
    if (request.buffers[p] != buffer) continue;
    pointers_.push_back(p);
    const slices::slice_program& program = *programs_.emplace_back(job[request.kernel].slices[p]);
    for (const address_slice::site& site : program.slice.sites) wants_.at(site.writes) = true;
    store_bytes_ = std::gcd(store_bytes_, program.slice.store_bytes);
    for (const int from : program.index_parameters) {
      if (request.buffers[from] != buffer_id::none &&
          !is_changed(job, request, request.buffers[from]) &&
          std::ranges::count(index_parameters_, from) == 0)
        index_parameters_.push_back(from);
    }
  }
  // This much takes some tens of milliseconds.
  constexpr int64_t most_work = 1 << 20;
  for (std::size_t pointer = 0; pointer < pointers_.size(); ++pointer) {
    const group_box whole = group_box::whole(sizes_);
    slices::walk_result& found =
        walks_.emplace_back(walk(pointer, whole, nullptr, most_work, 4096));
    // What has taken so long may be only a condition, which can be taken both ways.
    if (found.is_out_of_work) found = walk(pointer, whole, nullptr, most_work, 16);
    if (found.overflowing_site)
      overflowing_ = {pointers_[pointer], programs_[pointer]->slice.sites[*found.overflowing_site]};
  }
}

slices::walk_result sliced_buffer::walk(std::size_t pointer, const group_box& groups,
                                        const clauses::index_buffers* indices, int64_t most_work,
                                        int64_t longest_visit) const {
  const slices::slice_launch launch{sizes_, values_, places_, addresses_};
  slices::walk_request asked{*programs_[pointer], launch, wants_, element_bytes_, elements_};
  asked.indices.resize(addresses_.size());
  for (const int parameter : index_parameters_) {
    slices::index_bytes& from = asked.indices[parameter].emplace();
    if (indices == nullptr || !indices->contains(parameter)) continue;
    const auto& [type, held, bytes] = indices->at(parameter);
    if (!held.empty()) from = {held.begin * (std::ssize(bytes) / held.size()), bytes};
  }
  asked.has_indices = indices != nullptr;
  asked.most_work = most_work;
  asked.longest_visit = longest_visit;
  return slices::slice_walk(asked).over(groups);
}

slices::knowledge sliced_buffer::known(access_kinds of) const {
  slices::knowledge worst = slices::knowledge::exact;
  for (const slices::walk_result& one : walks_)
    for_each_kind(of, [&](int kind) { worst = std::max(worst, one.accesses.at(kind).known); });
  return worst;
}

regions::region sliced_buffer::elements_of(access_kinds of, const group_box& groups) const {
  regions::region all;
  for (const slices::walk_result& one : walks_) {
    for_each_kind(of, [&](int kind) {
      unite(all, one.accesses.at(kind).by_item.elements_of(sizes_, groups));
    });
  }
  return all.clipped({0, elements_});
}

double sliced_buffer::mentions(access_kinds of) const {
  double all = 0;
  for (const slices::walk_result& one : walks_)
    for_each_kind(of, [&](int kind) { all += one.accesses.at(kind).by_item.mentions(); });
  return all;
}

sliced_buffer::inspected_part sliced_buffer::inspected(
    const group_box& groups, const clauses::index_buffers& indices) const {
  // The walk may take time in proportion to the work-items and their indices, and no more.
  constexpr int64_t work_for_each = 1 << 10;
  int64_t things = 1024 + groups.count() * sizes_.items_in_group();
  for (const auto& [parameter, contents] : indices) things += std::ssize(contents.bytes) / 4;

  inspected_part made{groups, {regions::region(), regions::region()}};
  for (std::size_t pointer = 0; pointer < pointers_.size(); ++pointer) {
    slices::walk_result found = walk(pointer, groups, &indices, things * work_for_each, INT64_MAX);
    for (std::size_t kind = 0; kind < 2; ++kind) {
      std::optional<regions::region>& all = made.by_kind.at(kind);
      if (found.accesses.at(kind).known != slices::knowledge::exact) all.reset();
      made.least_dropped = std::min(made.least_dropped, found.accesses.at(kind).least_dropped);
      if (all) unite(*all, found.accesses.at(kind).united.finish().clipped({0, elements_}));
    }
  }
  return made;
}

std::optional<regions::region> sliced_buffer::inspect(access_kinds of, const group_box& groups,
                                                      const clauses::index_buffers& indices,
                                                      const memory_key& version,
                                                      stray_notes& strays) const {
  if (std::exchange(version_inspected_, version) != version) inspected_.clear();
  auto part = std::ranges::find(inspected_, groups, &inspected_part::groups);
  if (part == inspected_.end()) part = inspected_.insert(part, inspected(groups, indices));
  strays.least_dropped = std::min(strays.least_dropped, part->least_dropped);
  const auto& [loads, stores] = part->by_kind;
  if (!stores || (of.loads && !loads)) return std::nullopt;
  return !of.loads ? *stores : of.stores ? *loads | *stores : *loads;
}

} // namespace dcl::planner
