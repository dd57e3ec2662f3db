// One rank of a job of any size, to ask what it would do.
#pragma once

#include "runtime/planning/planner/no_inspection.hpp"
#include "runtime/planning/planner/planner.hpp"

namespace dcl::testing {

inline const expr x = meta::id(0);
inline const expr y = meta::id(1);

/// Pretends to be one worker of a team, in a job with two square buffers. Every kernel takes `src`,
/// `dst` and an integer `k`.
class one_rank {
public:
  one_rank(int worker, const std::vector<int64_t>& weights, int64_t n,
           planner::team_layout layout = {})
      : n(n),
        plans(std::make_shared<planner::team>(weights, layout), {worker_id{worker}}, nobody_),
        u(plans.add_buffer({n, n}, 4)),
        v(plans.add_buffer({n, n}, 4)) {}
  one_rank(int worker, int workers, int64_t n, planner::team_layout layout = {})
      : one_rank(worker, std::vector<int64_t>(workers, 1), n, layout) {}

  kernel_id kernel(const std::function<void(meta&)>& body) {
    const kernel_description described{"k",
                                       0,
                                       {{"src", passing::global_pointer, {}},
                                        {"dst", passing::global_pointer, {}},
                                        {"k", passing::value, scalar_type(scalar::i64)}},
                                       {},
                                       {}};
    meta recorded(described, per::item);
    body(recorded);
    return plans.add_kernel({"k", {"src", "dst", "k"}, recorded.finish(), true, 20, {}, true});
  }

  kernel_id stencil(int64_t radius = 1, std::initializer_list<int> split = {}) {
    return kernel([&](meta& m) {
      m.reads("src", {meta::through(y - radius, y + radius), x});
      m.reads("src", {y, meta::through(x - radius, x + radius)});
      m.overwrites("dst", {y, x});
      if (split.size() > 0) m.split(split);
    });
  }

  std::shared_ptr<const planner::step> launch(kernel_id launched, buffer_id src, buffer_id dst,
                                              triple items, int64_t k = 0) {
    const std::size_t arguments = plans.state()[launched].function->arguments.size();
    return plans
        .launch(
            {launched, {2, items}, {src, dst, buffer_id::none}, std::vector<number>(arguments, k)})
        .back();
  }

  /// Runs from u to v and swaps, and returns the last step.
  std::shared_ptr<const planner::step> iterate(kernel_id launched, int steps) {
    std::shared_ptr<const planner::step> last;
    for (int i = 0; i < steps; ++i, std::swap(u, v)) last = launch(launched, u, v, {n, n, 1});
    return last;
  }

  [[nodiscard]] regions::region rows(int64_t first, int64_t end) const {
    return span{first * n, end * n};
  }

private:
  planner::no_inspection nobody_;

public:
  int64_t n;
  planner::planner plans;
  buffer_id u;
  buffer_id v;
};

inline std::map<int, regions::region> by_peer(const std::vector<planner::message>& messages) {
  std::map<int, regions::region> all;
  for (const planner::message& next : messages) {
    for (const planner::segment& carried : next.segments)
      all[static_cast<int>(next.peer)] |= carried.elements;
  }
  return all;
}

inline int64_t received(const planner::step& planned) {
  int64_t count = 0;
  for (const planner::message& next : planned.tasks[0].inputs.receives) {
    for (const planner::segment& carried : next.segments) count += carried.elements.count();
  }
  return count;
}

} // namespace dcl::testing
