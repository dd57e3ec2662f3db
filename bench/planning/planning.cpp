// Times the planning of one new launch, for one rank of 16, at 10^4 and at 10^9 work-items.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "runtime/planner/no_inspection.hpp"
#include "runtime/planner/planner.hpp"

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
  no_inspection nobody;
  planner plans(std::make_shared<team>(std::vector<int64_t>(16, 1)), {worker_id{7}}, nobody);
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

} // namespace

int main() {
  fmt::print("| Pattern | 128² items, µs | 32768² items, µs |\n|---|---|---|\n");
  for (const pattern& timed : patterns) {
    fmt::print("| {} |", timed.name);
    for (const int64_t n : {128, 32768}) {
      std::array<double, 9> times{};
      for (double& time : times) time = microseconds(timed, n);
      std::ranges::sort(times);
      fmt::print(" {:.0f} ({:.0f} to {:.0f}) |", times[times.size() / 2], times.front(),
                 times.back());
    }
    fmt::print("\n");
  }
}
