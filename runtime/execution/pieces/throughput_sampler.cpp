#include "runtime/execution/pieces/throughput_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/execution/executor/launching.hpp"
#include "runtime/execution/pieces/piece_line.hpp"
#include "runtime/planning/planner/wrapped_boxes.hpp"

namespace dcl::pieces {
namespace {

std::pair<kernel_id, triple> key_of(const planner::step& planned) {
  const planner::launch_request& request = planned.launch.value();
  return {request.kernel, request.sizes.global};
}

const std::string& name_of(const executor::worker& on, const planner::step& planned) {
  return on.kernels[index_of(planned.launch.value().kernel)].described().name;
}

/// Calls `visit(group_box, cell)` for what each cell has of the box.
template <typename Visit>
void for_each_cell(const trace::map_grid& grid, const group_box& box, Visit visit) {
  for (int cell = 0; cell < grid.cells[0] * grid.cells[1]; ++cell) {
    const std::array at{cell % grid.cells[0], cell / grid.cells[0]};
    group_box common = box;
    for (int axis = 0; axis < 2; ++axis) {
      span& along = common.along.at(grid.dimensions.at(axis));
      along = {std::max(along.begin, grid.bound(axis, at.at(axis))),
               std::min(along.end, grid.bound(axis, at.at(axis) + 1))};
    }
    if (!common.empty()) visit(common, cell);
  }
}

} // namespace

throughput_sampler::throughput_sampler(const executor::device_table& workers) {
  constexpr int64_t items_for_gpu = 1 << 17;
  if (workers.workers->layout().has_gpus) least_items_in_cell_ = items_for_gpu;
}

bool throughput_sampler::wants(const planner::step& planned) {
  constexpr std::size_t most_kinds = 64;
  if (!planned.is_divisible ||
      (schedules_.size() == most_kinds && !schedules_.contains(key_of(planned))))
    return false;
  trace::instant& due = schedules_[key_of(planned)].due;
  if (trace::clock_now() < due) return false;
  due = INT64_MAX;
  return true;
}

trace::map_grid throughput_sampler::grid_for(const geometry& sizes) const {
  trace::map_grid grid{{sizes.groups(0), sizes.groups(1), sizes.groups(2)}};
  grid.grain = sizes.has_local ? 1 : row_grain;
  if (sizes.groups(2) > 1) grid.dimensions = {sizes.groups(1) > 1 ? 1 : 0, 2};
  const auto most_along = [&](int axis) {
    const int d = grid.dimensions.at(axis);
    return std::max<int64_t>(sizes.groups(d) / (d == 0 ? grid.grain : 1), 1);
  };
  const int64_t cells = std::clamp<int64_t>(sizes.items() / least_items_in_cell_, 1, 256);
  const int64_t columns = std::min(most_along(0), static_cast<int64_t>(std::sqrt(cells)));
  constexpr int64_t longest_side = 64;
  const int64_t rows = std::min({most_along(1), cells / columns, longest_side});
  grid.cells = {static_cast<int>(std::min({most_along(0), cells / rows, longest_side})),
                static_cast<int>(rows)};
  return grid;
}

/// Where a CPU can be divided, each cell goes to one unit, and counts for that share of the device.
void throughput_sampler::run_cells(executor::worker& on, const executor::invocation& current,
                                   std::size_t local_id) {
  const geometry& sizes = current.planned->launch.value().sizes;
  const std::string& name = name_of(on, *current.planned);
  const trace::map_grid grid = grid_for(sizes);
  std::vector<trace::throughput>& cells = counters_.maps[{name, grid}];
  cells.resize(static_cast<std::size_t>(grid.cells[0]) * grid.cells[1]);
  const int units = on.device.driver().separate_units();
  const bool shows_units = units > 0 || on.device.info().compute_units == 1;

  piece_line line(on, current, local_id);
  const auto end_oldest = [&] {
    const timed_piece ended = line.end_oldest();
    const auto groups = static_cast<double>(ended.groups.count());
    cells[ended.cell] += {groups, ended.seconds / std::max(units, 1)};
    if (!shows_units) return ended.unit;
    std::vector<trace::throughput>& by_unit = counters_.units[{static_cast<int>(local_id), name}];
    by_unit.resize(std::max(units, 1));
    by_unit[std::max(ended.unit, 0)] += {groups, ended.seconds};
    return ended.unit;
  };
  // Nothing orders the units' streams with the compute stream but the host's waiting.
  on.device.finish();
  planner::for_each_box(sizes, line.part(), [&](const group_box& box) {
    for_each_cell(grid, box, [&](const group_box& groups, int cell) {
      const auto busy = static_cast<int>(line.under_way());
      line.start(groups, cell,
                 busy == (units > 0 ? units : 2) ? end_oldest()
                 : units > 0                     ? busy
                                                 : -1);
    });
  });
  while (line.under_way() > 0) end_oldest();
}

/// The launch's time is put down to each multiprocessor, as they all work side by side.
bool throughput_sampler::count_multiprocessors(executor::worker& on,
                                               const executor::invocation& current,
                                               std::size_t local_id) {
  const planner::step& planned = *current.planned;
  const planner::launch_request& request = planned.launch.value();
  if (!planned.tasks[local_id].guarded.empty()) return false;
  const kernels::device_kernel& general = general_form_for(on, planned, current.arguments, true);
  const auto [form, is_new] = counting_forms_.try_emplace(&general);
  if (is_new)
    form->second = on.kernels[index_of(request.kernel)].wrapped(
        general, {.unit = on.device.info().unit_statement});
  kernels::device_kernel* counting = form->second.get();
  if (counting == nullptr || !counting->has_room_for(request.sizes)) return false;

  std::vector<std::uint32_t> counts(backend::most_units_counted);
  const std::size_t bytes = counts.size() * sizeof(std::uint32_t);
  const backend::memory_ptr memory = on.device.allocate(bytes, counts.data());
  pass_arguments(*counting, on, request, current.arguments);
  counting->set_unit_counts(*memory);
  device::launch_piece whole;
  on.device.piece = &whole;
  executor::run_groups(*counting, planned, planned.tasks[local_id].part);
  on.device.piece = nullptr;
  on.device.read(std::as_writable_bytes(std::span(counts)), *memory);

  const double seconds = whole.seconds();
  double counted = 0;
  for (const std::uint32_t count : counts) counted += count;
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  std::vector<trace::throughput>& by_unit =
      counters_.units[{static_cast<int>(local_id), name_of(on, planned)}];
  by_unit.resize(std::max(by_unit.size(), counts.size()));
  // The driver's groups are not the launch's, if that gives no local size.
  const double groups_of_count =
      static_cast<double>(planned.tasks[local_id].part.count()) / counted;
  for (std::size_t unit = 0; unit < counts.size(); ++unit)
    by_unit[unit] += {counts[unit] * groups_of_count, seconds};
  return true;
}

void throughput_sampler::run(const executor::worker_list& workers,
                             const executor::invocation& current) {
  schedule& next = schedules_.at(key_of(*current.planned));
  const bool is_second = next.samples++ % 2 == 1;
  const trace::instant began = trace::clock_now();
  double build_seconds = 0;
  for (std::size_t w = 0; w < workers.size(); ++w) {
    if (current.planned->tasks[w].part.empty()) continue;
    executor::worker& on = *workers[w];
    build_seconds -= on.device.build_seconds();
    const bool tells_units = !on.device.info().unit_statement.empty();
    if (!is_second || !tells_units || !count_multiprocessors(on, current, w))
      run_cells(on, current, w);
    build_seconds += on.device.build_seconds();
  }
  constexpr trace::instant rest = 20;
  const trace::instant now = trace::clock_now();
  next.due = next.samples == 1
                 ? now
                 : now + rest * (now - began - static_cast<trace::instant>(1e9 * build_seconds));
}

} // namespace dcl::pieces
