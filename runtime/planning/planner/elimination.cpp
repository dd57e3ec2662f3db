#include "runtime/planning/planner/elimination.hpp"

#include <algorithm>
#include <bit>
#include <boost/range/irange.hpp>

#include "runtime/planning/planner/cut_choice.hpp"

namespace dcl::planner {
namespace {

/// How the last element that a layer of groups touches moves from one layer to the next.
struct progression {
  /// The first layer that touches anything. A test of the row may leave those before it idle.
  int64_t layer = 0;
  int64_t last_element = 0;
  int64_t step = 0;
  /// Whether a layer lies on both sides of a multiple of the step.
  bool is_askew = false;
};

regions::region touched_by_layer(const access_set& set, const geometry& sizes, int dimension,
                                 int64_t layer) {
  const int64_t groups = layer_of(sizes, dimension);
  group_box box = group_box::whole(sizes);
  box.along[dimension] = {layer * groups, (layer + 1) * groups};
  return set.of(box);
}

/// There is none if the layers are interleaved, as columns are.
std::optional<progression> progression_of(const access_set& set, const geometry& sizes,
                                          int dimension) {
  const int64_t layers = sizes.groups(dimension) / layer_of(sizes, dimension);
  if (layers < 2) return std::nullopt;
  const auto are_idle_up_to = [&](int64_t layer) {
    group_box box = group_box::whole(sizes);
    box.along[dimension].end = (layer + 1) * layer_of(sizes, dimension);
    return set.of(box).empty();
  };
  int64_t layer = 0;
  span first = touched_by_layer(set, sizes, dimension, 0).bounds();
  if (first.empty()) {
    const auto all = boost::irange(int64_t{1}, layers);
    layer = *std::partition_point(all.begin(), all.end(), are_idle_up_to);
    if (layer + 1 >= layers) return std::nullopt;
    first = touched_by_layer(set, sizes, dimension, layer).bounds();
  }
  const span second = touched_by_layer(set, sizes, dimension, layer + 1).bounds();
  const int64_t step = second.end - first.end;
  if (first.size() > 3 * step) return std::nullopt;
  return progression{layer, first.end - 1, step, second.begin / step != (second.end - 1) / step};
}

/// Whether layers far apart read the same row, which lies before all that the launch writes.
bool reads_pivot_row(const buffer_use& use, const geometry& sizes, int dimension, span layers) {
  const regions::region shared =
      touched_by_layer(*use.needs, sizes, dimension, layers.begin) &
      touched_by_layer(*use.needs, sizes, dimension, layers.begin + layers.size() / 2);
  const int64_t rows = layers.size() * layer_of(sizes, dimension) * sizes.local[dimension];
  return shared.count() * rows * 2 >= use.writes->whole().count() &&
         shared.bounds().end <= use.writes->whole().bounds().begin;
}

std::optional<dealt_matrix> dealt_for(const job_state& job, const launch_request& request,
                                      const buffer_use& use) {
  // The busiest worker has about 0.75 / blocks more to do than the mean. On a GPU, each block is
  // also a launch.
  const int64_t blocks = job.workers->layout().has_gpus ? 8 : 16;
  const int64_t workers = job.workers->size();
  const geometry& sizes = request.sizes;
  const span updated = use.writes->whole().bounds();
  const int64_t standing = job[use.buffer].standing_block();
  for (const int d : dimensions_to_cut(job, request)) {
    const std::optional<progression> rows = progression_of(*use.writes, sizes, d);
    if (!rows) continue;
    const span active{rows->layer, use.writes->active_groups().along[d].end / layer_of(sizes, d)};
    const int64_t layers = active.size();
    if ((standing == 0 && layers < 2 * workers) || rows->step * layers * 2 < updated.size() ||
        !reads_pivot_row(use, sizes, d, active))
      continue;
    // Groups that straddle blocks move rows to and fro, which larger blocks make up for.
    const int64_t least = rows->is_askew ? std::clamp<int64_t>(layers / workers / 4, 1, 4) : 1;
    // A power of two is likeliest to suit the groups of the loop's other kernels.
    const auto layers_in_block = static_cast<int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(layers / workers / blocks, least))));
    dealt_matrix matrix{use.buffer, standing > 0 ? standing : rows->step * layers_in_block};
    if (rows->is_askew || matrix.block % rows->step != 0) matrix.straddled = d;
    return matrix;
  }
  return std::nullopt;
}

std::optional<cut> blocks_along(const geometry& sizes, int dimension, progression rows,
                                int64_t block, int workers) {
  if (block % rows.step != 0) return std::nullopt;
  const int64_t layer = layer_of(sizes, dimension);
  const int64_t length = block / rows.step * layer;
  const int64_t groups = sizes.groups(dimension);
  // The first block has lost the rows that are finished.
  const int64_t origin = rows.last_element - rows.layer * rows.step;
  int64_t begin = -(floor_mod(origin, block) / rows.step) * layer;
  if (begin + length >= groups) return std::nullopt;
  const bool comes_round = begin + workers * length < groups;
  std::vector<cut::slab> slabs;
  for (int64_t at = 0; at < workers && begin < groups; ++at, begin += length) {
    const span part{begin, begin + length};
    slabs.push_back({worker_id{static_cast<int>(floor_mod(floor_div(origin, block) + at, workers))},
                     comes_round ? part : intersection(part, {0, groups})});
  }
  return cut(sizes, dimension, std::move(slabs), comes_round ? workers * length : 0);
}

} // namespace

std::optional<dealt_matrix> eliminated_matrix(job_state& job, const launch_request& request,
                                              const std::vector<buffer_use>& uses) {
  kernel_state& kernel = job.kernel_states[index_of(request.kernel)];
  if (kernel.keeps_its_size || !may_be_cyclic(job, request, uses) ||
      !job.team_for(request)->is_uniform() ||
      (!dealt_matrix_among(job, uses) && is_minor(job, request, uses)))
    return std::nullopt;
  for (const buffer_use& use : uses) {
    if (!use.writes || !use.needs || use.needs == use.writes) continue;
    const std::optional<dealt_matrix> matrix = dealt_for(job, request, use);
    if (!matrix) continue;
    const span updated = use.writes->whole().bounds();
    kernel.keeps_its_size = kernel.last_update == std::pair(kernel.launches - 1, updated);
    kernel.last_update = {kernel.launches, updated};
    return kernel.keeps_its_size ? std::nullopt : matrix;
  }
  return std::nullopt;
}

std::optional<dealt_matrix> dealt_matrix_among(const job_state& job,
                                               const std::vector<buffer_use>& uses) {
  for (const buffer_use& use : uses) {
    if (const int64_t block = job[use.buffer].standing_block(); block > 0)
      return dealt_matrix{use.buffer, block};
  }
  return std::nullopt;
}

std::optional<cut> block_cyclic_cut(const job_state& job, const launch_request& request,
                                    const std::vector<buffer_use>& uses, dealt_matrix matrix) {
  const buffer_use& use = *std::ranges::find(uses, matrix.buffer, &buffer_use::buffer);
  const access_set* followed = use.writes ? use.writes.get() : use.needs.get();
  if (followed == nullptr || !may_be_cyclic(job, request, uses) ||
      !job.team_for(request)->is_uniform())
    return std::nullopt;
  for (const int d : dimensions_to_cut(job, request)) {
    const std::optional<progression> rows = progression_of(*followed, request.sizes, d);
    if (!rows) continue;
    if (auto parts = blocks_along(request.sizes, d, *rows, matrix.block, job.workers->size()))
      return parts;
  }
  return std::nullopt;
}

std::pair<worker_id, regions::region> finished_rows(const job_state& job, const buffer_use& use,
                                                    const distribution& needs,
                                                    dealt_matrix matrix) {
  const int64_t number = needs.whole().bounds().begin / matrix.block;
  const worker_id keeper{static_cast<int>(number % job.workers->size())};
  const span block{number * matrix.block, (number + 1) * matrix.block};
  return {keeper, needs.of(keeper) & intersection(block, {0, use.writes->whole().bounds().begin})};
}

} // namespace dcl::planner
