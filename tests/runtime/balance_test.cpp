#include <catch2/catch.hpp>
#include <cmath>
#include <functional>
#include <set>

#include "runtime/models/balance/balancer.hpp"
#include "runtime/models/balance/box_cursor.hpp"
#include "runtime/models/balance/redeal.hpp"
#include "runtime/platform/trace/phases.hpp"
#include "runtime/run/background/pause_record.hpp"
#include "tests/runtime/dice.hpp"

using namespace dcl;

namespace {

/// Simulated workers, whose times are noisy.
struct cluster {
  explicit cluster(int workers) : cuts(workers, false) {}

  /// `cost` is of a place, on a worker. Returns the busiest worker's time over the mean.
  double window(const std::function<double(double, int)>& cost) {
    const std::vector<double> bounds = cuts.bounds();
    std::vector<double> strips{0, 1};
    if (cuts.is_alert()) strips.assign(balance::strip_bounds.begin(), balance::strip_bounds.end());
    balance::balance_window seen{.bytes = bytes};
    double most = 0;
    double total = 0;
    for (int w = 0; w + 1 < std::ssize(bounds); ++w) {
      const double jitter = 1 + noise * static_cast<double>(roll.between(-100, 100)) / 100;
      const double length = bounds[w + 1] - bounds[w];
      double own = 0;
      for (std::size_t strip = 0; strip + 1 < strips.size(); ++strip) {
        const double begin = bounds[w] + strips[strip] * length;
        const double width = (strips[strip + 1] - strips[strip]) * length;
        double seconds = 0;
        for (int i = 0; i < 16; ++i)
          seconds += cost(begin + (i + 0.5) * width / 16, w) * width / 16;
        seen.costs.push_back({begin, begin + width, seconds * jitter});
        own += seconds;
      }
      most = std::max(most, own);
      total += own;
      if (fullness > 0) seen.fullness.push_back(fullness);
    }
    moves += cuts.review(seen) ? 1 : 0;
    return most * static_cast<double>(bounds.size() - 1) / total;
  }

  double after(int windows, const std::function<double(double, int)>& cost) {
    for (int i = 0; i < windows; ++i) window(cost);
    return window(cost);
  }

  balance::balancer cuts;
  dice roll{1};
  double noise = 0.02;
  double bytes = 0;
  double fullness = 0;
  int moves = 0;
};

double spot_at(double centre, double place) { return std::abs(place - centre) < 0.1 ? 20 : 1; }
double lopsided(double place, int /*worker*/) { return spot_at(0.2, place); }
double flat(double /*place*/, int /*worker*/) { return 1; }

std::vector<trace::progress_sample> samples_of(const std::vector<trace::progress_sample>& rates) {
  std::vector<trace::progress_sample> all{{}};
  for (const trace::progress_sample& rate : rates) {
    trace::progress_sample next = all.back();
    next.at += 1;
    next.kernel_seconds += rate.kernel_seconds;
    next.streaming_seconds += rate.streaming_seconds;
    next.wait_seconds += rate.wait_seconds;
    next.io_seconds += rate.io_seconds;
    next.messages += rate.messages;
    next.bytes_sent += rate.bytes_sent;
    all.push_back(next);
  }
  return all;
}

} // namespace

TEST_CASE("even work keeps even cuts, through noise and a window that was held up") {
  cluster job(GENERATE(2, 16, 256));
  job.noise = 0.1;
  job.after(50, flat);
  job.window([](double, int worker) { return worker == 0 ? 10 : 1; });
  job.after(50, flat);
  CHECK(job.moves == 0);
}

TEST_CASE("uneven work is evened out, and the cut then stands still") {
  cluster job(GENERATE(2, 16, 64));
  const bool is_slow_rank = GENERATE(false, true);
  const auto cost = [&](double place, int worker) {
    return is_slow_rank ? (worker == 1 ? 2 : 1) : lopsided(place, worker);
  };
  CHECK(job.window(cost) > 1.3);
  CHECK(job.after(12, cost) < 1.1);
  const int moves = job.moves;
  CHECK(job.after(200, cost) < 1.05);
  CHECK(job.moves <= moves + 4);
}

TEST_CASE("the cut follows a hot spot that drifts") {
  cluster job(GENERATE(2, 16));
  double sum = 0;
  for (int i = 0; i < 1200; ++i)
    sum += job.window([&](double place, int) { return spot_at(0.15 + 0.7 * i / 1200, place); });
  CHECK(sum / 1200 < 1.1);
}

TEST_CASE("a hot spot that drifts across the middle is not lost there") {
  cluster job(2);
  job.after(10, lopsided);
  for (double centre = 0.2; centre < 0.8; centre += 0.01) {
    job.window([&](double place, int) { return spot_at(centre, place); });
    REQUIRE(job.cuts.is_alert());
  }
}

TEST_CASE("work that becomes even gets exactly even cuts again") {
  cluster job(4);
  job.noise = 0;
  job.after(10, lopsided);
  CHECK(job.cuts.weights() != std::vector<int64_t>(4, 1));
  job.after(20, flat);
  CHECK(job.cuts.weights() == std::vector<int64_t>(4, 1));
}

TEST_CASE("a move waits until as much has been lost as it costs") {
  cluster job(2);
  job.bytes = 1e11;
  // Each window loses 1.9 s, and 0.29 of the bytes would move, in 29 s.
  job.after(12, lopsided);
  CHECK(job.moves == 0);
  job.after(4, lopsided);
  CHECK(job.moves == 1);
}

TEST_CASE("no part grows on a device that is nearly full") {
  cluster job(4);
  job.fullness = 0.8;
  job.after(20, lopsided);
  CHECK(job.moves == 0);
}

TEST_CASE("a new deal gives each group that is left to one worker, and no worker two slabs") {
  dice roll(2);
  for (int round = 0; round < 300; ++round) {
    const int64_t grain = roll.among<int64_t>({1, 64});
    std::vector<balance::leftover> left(roll.between(2, 12));
    std::multiset<int64_t> wanted;
    for (int w = 0; w < std::ssize(left); ++w) {
      const int64_t begin = w * 1000 + roll.between(0, 100);
      if (roll.one_in(2)) left[w] = {{begin, begin + roll.between(1, 500)}, 1.0 + w % 3};
      for (int64_t g = left[w].groups.begin; g < left[w].groups.end; ++g) wanted.insert(g);
    }
    std::multiset<int64_t> dealt;
    std::set<worker_id> busy;
    for (const auto& [worker, groups] : balance::redeal(left, grain)) {
      REQUIRE(busy.insert(worker).second);
      REQUIRE(!groups.empty());
      const span own = left[index_of(worker)].groups;
      REQUIRE((own.empty() || own.begin == groups.begin));
      for (int64_t g = groups.begin; g < groups.end; ++g) dealt.insert(g);
    }
    REQUIRE(dealt == wanted);
  }
  const std::vector<planner::cut::slab> slabs =
      balance::redeal({{{0, 90}, 9}, {}, {{100, 120}, 2}, {}}, 1);
  CHECK(slabs == std::vector<planner::cut::slab>{{worker_id{0}, {0, 30}},
                                                 {worker_id{1}, {30, 60}},
                                                 {worker_id{3}, {60, 90}},
                                                 {worker_id{2}, {100, 120}}});
}

TEST_CASE("slices hold each group of a part once, in order") {
  dice roll(3);
  for (int round = 0; round < 300; ++round) {
    group_box part;
    for (span& along : part.along) {
      along.begin = roll.between(0, 5);
      along.end = along.begin + roll.among<int64_t>({1, 3, 20});
    }
    const auto groups_in = [](const group_box& box, std::vector<triple>& all) {
      for (int64_t z = box.along[2].begin; z < box.along[2].end; ++z) {
        for (int64_t y = box.along[1].begin; y < box.along[1].end; ++y) {
          for (int64_t x = box.along[0].begin; x < box.along[0].end; ++x) all.push_back({x, y, z});
        }
      }
    };
    std::vector<triple> wanted;
    std::vector<triple> sliced;
    groups_in(part, wanted);
    for (balance::box_cursor left(
             part, roll.one_in(2) ? balance::row_grains{} : balance::row_grains{2, 8, 8});
         !left.is_at_end();)
      groups_in(left.next(roll.among<int64_t>({1, 2, 9, 50, 500, INT64_MAX})), sliced);
    REQUIRE(sliced == wanted);
  }
}

TEST_CASE("each phase of a run is put down to what takes its time") {
  const trace::progress_sample computing{.kernel_seconds = 0.9};
  const trace::progress_sample streaming{.kernel_seconds = 0.9, .streaming_seconds = 0.8};
  const trace::progress_sample sending{
      .kernel_seconds = 0.4, .wait_seconds = 0.6, .messages = 10, .bytes_sent = 1e9};
  const trace::progress_sample chatting{
      .kernel_seconds = 0.4, .wait_seconds = 0.6, .messages = 1e4, .bytes_sent = 1e6};
  const trace::progress_sample storing{.kernel_seconds = 0.5, .io_seconds = 0.5};
  const trace::progress_sample idling{.kernel_seconds = 0.1, .wait_seconds = 0.9};
  const trace::run_phases found =
      trace::find_phases({samples_of({computing, streaming, sending, chatting, storing, computing}),
                          samples_of({computing, streaming, sending, chatting, storing, idling})});
  std::vector<trace::bound> causes;
  for (const trace::phase& next : found.phases) {
    CHECK(next.begin == Approx(causes.size()));
    causes.push_back(next.bound_by());
  }
  using enum trace::bound;
  CHECK(causes == std::vector{compute, memory, transfer, latency, transfer, imbalance});
}

TEST_CASE("a kernel whose end is noticed late counts from when it began") {
  const trace::run_phases found = trace::find_phases({samples_of({{}, {}, {.kernel_seconds = 3}})});
  REQUIRE(found.phases.size() == 1);
  CHECK(found.phases.front().bound_by() == trace::bound::compute);
}

TEST_CASE("a long run keeps few samples, spread over all of it") {
  trace::progress_log log;
  for (int step = 1; step <= 1'000'000; ++step) {
    if (log.is_due(step * 1e-3)) log.add({step * 1e-3});
  }
  const std::vector<trace::progress_sample>& samples = log.samples();
  CHECK(samples.size() <= 128);
  for (std::size_t i = 1; i < samples.size(); ++i) CHECK(samples[i].at - samples[i - 1].at < 40);
}

TEST_CASE("slices grow in steady pauses, and a long one outlasts under one pause in a hundred") {
  constexpr double shortest = 120e-6;
  constexpr int count = 20'000;
  // The least and the most microseconds of a pause, and the most slices that it should take.
  const auto [least, most, most_slices] = GENERATE(table<int, int, double>(
      {{15'000, 15'300, 14}, {1000, 1100, 8}, {2000, 20'000, 90}, {120, 5000, 25}}));
  dice random(7);
  background::pause_record pauses;
  int slices = 0;
  int late = 0;
  for (int i = 0; i < count; ++i) {
    const double pause = 1e-6 * static_cast<double>(random.between(least, most));
    double elapsed = 0;
    for (; elapsed < pause; ++slices)
      elapsed += background::slice_seconds(shortest, pauses.sure_seconds(), elapsed);
    late += elapsed - pause > 1.001 * shortest ? 1 : 0;
    if (pause >= background::fleeting_seconds(shortest)) pauses.add(pause);
  }
  CHECK(late < count / 100);
  CHECK(slices < most_slices * count);
}
