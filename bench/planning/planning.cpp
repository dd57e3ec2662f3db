// Times the planning of one new launch: for one rank of 16 at 10^4 and at 10^9 work-items, and for
// a stencil on teams of many sizes.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "runtime/planning/planner/no_inspection.hpp"
#include "runtime/planning/planner/planner.hpp"

namespace {

using namespace dcl;

/// Over an n by n launch or, if `is_flat`, one of n * n items. Both buffers are 4n by n.
struct pattern {
  const char* name;
  bool is_flat;
  std::function<void(meta&, const expr& x, const expr& y, int64_t n)> clauses;
};

const std::vector<pattern> patterns{
    {"periodic stencil", false,
     [](meta& m, const expr& x, const expr& y, int64_t n) {
       m.reads("src", {(y + n - 1) % n, x});
       m.reads("src", {y, meta::wrap(meta::through(x - 1, x + 1))});
       m.writes("dst", {y, x});
     }},
    {"transpose", false,
     [](meta& m, const expr& x, const expr& y, int64_t) {
       m.reads("src", {x, y});
       m.writes("dst", {y, x});
     }},
    {"butterfly", true,
     [](meta& m, const expr& x, const expr&, int64_t n) {
       if (const auto lower = m.when((x ^ n) > x)) {
         m.writes("dst", {x});
         m.writes("dst", {x ^ n});
       }
     }},
    {"planes", false,
     [](meta& m, const expr& x, const expr& y, int64_t n) {
       for (const expr& plane : m.each(meta::until(0, 4)))
         m.writes("dst", {(plane * n + y) * n + x});
     }},
    {"pitched", true,
     [](meta& m, const expr& x, const expr&, int64_t n) {
       m.writes("dst", {x / n * (n + 16) + x % n});
     }},
    {"triangle", false,
     [](meta& m, const expr& x, const expr& y, int64_t) {
       if (const auto lower = m.when(x <= y)) m.writes("dst", {y, x});
     }},
    {"transposed triangle", false,
     [](meta& m, const expr& x, const expr& y, int64_t) {
       if (const auto lower = m.when(x <= y)) {
         m.reads("src", {x, y});
         m.writes("dst", {y, x});
       }
     }},
    {"triangular product", false, [](meta& m, const expr& x, const expr& y, int64_t) {
       if (const auto lower = m.when(x <= y)) {
         m.reads("src", {y, meta::through(x, y)});
         for (const expr& k : m.each(meta::through(x, y))) m.reads("src", {k, x});
         m.writes("dst", {y, x});
       }
     }}};

/// The mean of the launch and of its repeat after a swap, when what it reads has owners.
double microseconds(const pattern& timed, int64_t n) {
  const kernel_description described{
      "k", 0, {{"src", passing::global_pointer, {}}, {"dst", passing::global_pointer, {}}}, {}, {}};
  meta recorded(described, per::item);
  timed.clauses(recorded, meta::id(0), meta::id(1), n);
  planner::no_inspection nobody;
  planner::planner plans(std::make_shared<planner::team>(std::vector<int64_t>(16, 1)),
                         {worker_id{7}}, nobody);
  const buffer_id u = plans.add_buffer({4 * n, n}, 4);
  const buffer_id v = plans.add_buffer({4 * n, n}, 4);
  const kernel_id kernel = plans.add_kernel({"k", {"src", "dst"}, recorded.finish()});
  const geometry sizes = timed.is_flat ? geometry{1, {n * n, 1, 1}} : geometry{2, {n, n, 1}};

  const auto start = std::chrono::steady_clock::now();
  plans.launch({kernel, sizes, {u, v}, {}});
  plans.launch({kernel, sizes, {v, u}, {}});
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         2;
}

struct stencil_times {
  /// The mean of the launches that are planned before the loop is steady, and the slowest.
  double mean = 0;
  double slowest = 0;
  double replayed = 0;
};

/// A loop of a five-point stencil, for a worker that has neighbours on all sides.
stencil_times time_stencil(int workers, bool is_in_slabs) {
  constexpr int64_t n = 65536;
  const kernel_description described{
      "k", 0, {{"src", passing::global_pointer, {}}, {"dst", passing::global_pointer, {}}}, {}, {}};
  meta recorded(described, per::item);
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  recorded.reads("src", {meta::through(y - 1, y + 1), x});
  recorded.reads("src", {y, meta::through(x - 1, x + 1)});
  recorded.writes("dst", {y, x});
  if (is_in_slabs) recorded.split({1});
  planner::no_inspection nobody;
  planner::planner plans(std::make_shared<planner::team>(std::vector<int64_t>(workers, 1),
                                                         planner::team_layout{8, true}),
                         {worker_id{workers / 3}}, nobody);
  planner::launch_request request{
      plans.add_kernel({"k", {"src", "dst"}, recorded.finish(), true, 30}),
      {2, {n, n, 1}},
      {plans.add_buffer({n, n}, 4), plans.add_buffer({n, n}, 4)},
      {}};
  const auto time_of = [&](int launches) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i, std::swap(request.buffers[0], request.buffers[1]))
      plans.launch(request);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           launches;
  };
  stencil_times times;
  for (int i = 0; i < 16; ++i) {
    const double time = time_of(1);
    times.mean += time;
    times.slowest = std::max(times.slowest, time);
  }
  times.mean /= static_cast<double>(plans.launches_planned());
  times.replayed = time_of(1000);
  return times;
}

template <typename Measure>
void print_cell(int digits, Measure measure) {
  std::array<double, 9> times{};
  for (double& time : times) time = measure();
  std::ranges::sort(times);
  fmt::print(" {1:.{0}f} ({2:.{0}f} to {3:.{0}f}) |", digits, times[times.size() / 2],
             times.front(), times.back());
}

} // namespace

int main() {
  fmt::print(
      "| Stencil | Ranks | A new launch, µs | The slowest, µs | Replayed, µs "
      "|\n|---|---|---|---|---|\n");
  for (const bool is_in_slabs : {false, true}) {
    for (const int workers : {64, 4096}) {
      fmt::print("| {} | {} |", is_in_slabs ? "split y" : "dcl's cut", workers);
      print_cell(0, [&] { return time_stencil(workers, is_in_slabs).mean; });
      print_cell(0, [&] { return time_stencil(workers, is_in_slabs).slowest; });
      print_cell(2, [&] { return time_stencil(workers, is_in_slabs).replayed; });
      fmt::print("\n");
    }
  }
  fmt::print("\n");
  fmt::print("| Pattern | 128² items, µs | 32768² items, µs |\n|---|---|---|\n");
  for (const pattern& timed : patterns) {
    fmt::print("| {} |", timed.name);
    for (const int64_t n : {128, 32768}) print_cell(0, [&] { return microseconds(timed, n); });
    fmt::print("\n");
  }
}
