#include "runtime/execution/pieces/strip_sampler.hpp"

#include <bit>
#include <cmath>

#include "runtime/execution/pieces/piece_line.hpp"

namespace dcl::pieces {

void strip_sampler::run(const executor::worker_list& workers, const executor::invocation& current) {
  const planner::step& planned = *current.planned;
  const int dimension = std::countr_zero(planned.cut_dimensions);
  std::deque<piece_line> lines;
  for (std::size_t w = 0; w < workers.size(); ++w) {
    piece_line& line = lines.emplace_back(*workers[w], current, w);
    if (line.part().empty()) continue;
    const span all = line.part().along[dimension];
    const int64_t layer = line.part().count() / all.size();
    const int64_t least = std::max<int64_t>(line.least_groups() / layer, 1);
    span left = all;
    for (std::size_t next = 1; !left.empty();
         next = std::min(next + 1, balance::strip_bounds.size() - 1)) {
      const int64_t end = all.begin + std::llround(balance::strip_bounds.at(next) *
                                                   static_cast<double>(all.size()));
      const int64_t layers = all.end - end < least ? left.size() : end - left.begin;
      if (layers < std::min(least, left.size())) continue;
      const group_box strip = line.slab_of(dimension, left, layers * layer);
      line.start(strip);
      left.begin = strip.along[dimension].end;
    }
  }
  for (std::size_t w = 0; w < workers.size(); ++w) {
    std::vector<balance::cost_stretch>& shape = shapes[{planned.launch.value().kernel, w}] = {};
    const span part = lines[w].part().along[dimension];
    const auto within = [&](int64_t at) {
      return static_cast<double>(at - part.begin) / static_cast<double>(part.size());
    };
    while (lines[w].under_way() > 0) {
      const timed_piece ended = lines[w].end_oldest();
      const span layers = ended.groups.along[dimension];
      shape.push_back({within(layers.begin), within(layers.end), ended.seconds});
    }
  }
}

} // namespace dcl::pieces
