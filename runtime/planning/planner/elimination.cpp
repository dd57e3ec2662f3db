#include "runtime/planning/planner/elimination.hpp"

#include <algorithm>
#include <bit>

#include "runtime/planning/planner/cut_choice.hpp"

namespace dcl::planner {
namespace {

/// How the last element that a layer of groups touches moves from one layer to the next.
struct progression {
  int64_t first = 0;
  int64_t step = 0;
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
  if (sizes.groups(dimension) < 2 * layer_of(sizes, dimension)) return std::nullopt;
  const span first = touched_by_layer(set, sizes, dimension, 0).bounds();
  const span second = touched_by_layer(set, sizes, dimension, 1).bounds();
  const int64_t step = second.end - first.end;
  if (first.empty() || first.size() > 3 * step) return std::nullopt;
  return progression{first.end - 1, step};
}

/// Whether layers far apart read the same row, which lies before all that the launch writes.
bool reads_pivot_row(const buffer_use& use, const geometry& sizes, int dimension, int64_t layers) {
  const regions::region shared = touched_by_layer(*use.needs, sizes, dimension, 0) &
                                 touched_by_layer(*use.needs, sizes, dimension, layers / 2);
  const int64_t rows = layers * layer_of(sizes, dimension) * sizes.local[dimension];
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
    const int64_t layers = use.writes->active_groups().along[d].end / layer_of(sizes, d);
    const std::optional<progression> rows = progression_of(*use.writes, sizes, d);
    if ((standing == 0 && layers < 2 * workers) || !rows ||
        rows->step * layers * 2 < updated.size() || !reads_pivot_row(use, sizes, d, layers))
      continue;
    const bool is_straddled = updated.begin / rows->step != rows->first / rows->step;
    // Such groups move rows to and fro, which larger blocks make up for.
    const int64_t least = is_straddled ? std::clamp<int64_t>(layers / workers / 4, 1, 4) : 1;
    // A power of two is likeliest to suit the groups of the loop's other kernels.
    const auto layers_in_block = static_cast<int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(layers / workers / blocks, least))));
    dealt_matrix matrix{use.buffer, standing > 0 ? standing : rows->step * layers_in_block};
    if (is_straddled || matrix.block % rows->step != 0) matrix.straddled = d;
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
  int64_t begin = -(rows.first % block / rows.step) * layer;
  if (begin + length >= groups) return std::nullopt;
  const bool comes_round = begin + workers * length < groups;
  std::vector<cut::slab> slabs;
  for (int64_t at = 0; at < workers && begin < groups; ++at, begin += length) {
    const span part{begin, begin + length};
    slabs.push_back({worker_id{static_cast<int>((rows.first / block + at) % workers)},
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
