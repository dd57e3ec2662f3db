// The dispatcher on a simulated machine, whose true speeds the tests choose.
#include "runtime/models/dispatch/dispatcher.hpp"

#include <catch2/catch.hpp>

namespace dcl {
namespace {

constexpr std::size_t gpu = 0;
constexpr std::size_t cpu = 1;

struct simulated_kernel {
  /// For an item, by worker.
  std::array<double, 2> seconds;
  std::vector<dispatch::dispatcher::launch::use> uses{};
  bool may_move = true;
};

class simulated_job {
public:
  simulated_job(std::vector<simulated_kernel> kernels, const timings::history& known,
                bool has_gpu = true, double gpu_bytes = 1e12)
      : kernels_(std::move(kernels)),
        chooser({{has_gpu, has_gpu ? "gpu" : "cpu", "first", 64, gpu_bytes, gpu_bytes},
                 {false, "cpu", "second", 8, 1e12, 1e12}},
                {}, {.adapts = true, .explores = true}, known, {1e9, 1e9}) {
    for (const simulated_kernel& kernel : kernels_) {
      const std::string name = "k" + std::to_string(chooser.kernels());
      chooser.add_kernel({name, name, 1000, kernel.may_move});
    }
    shares.resize(kernels_.size());
    start_window();
  }

  void load(std::size_t worker, double by, bool is_seen = true) {
    slowdown_.at(worker) = by;
    if (is_seen) chooser.set_slowdown(worker, std::min(by, 2.0));
  }

  /// Returns the seconds that the passes take.
  double run(int passes, int64_t items) {
    double seconds = 0;
    for (std::size_t launch = 0; launch < passes * kernels_.size(); ++launch) {
      if (chooser.is_review_due()) review();
      const std::size_t k = launch % kernels_.size();
      const planner::team& weights = *chooser.shares_for({k, items, kernels_[k].uses});
      shares[k] = weights.fraction_of(worker_id{gpu});
      double longest = 0;
      for (const std::size_t w : {gpu, cpu}) {
        const double own = static_cast<double>(items) * (w == gpu ? shares[k] : 1 - shares[k]);
        const double taken = own * kernels_[k].seconds.at(w) * slowdown_.at(w);
        window_.done[k][w] = {window_.done[k][w].items + own, window_.done[k][w].seconds + taken};
        longest = std::max(longest, taken);
      }
      longest += (shares[k] > 0 ? 6e-6 : 1e-6) + (weights.only_worker() ? 0 : 60e-6);
      window_.seconds += longest;
      seconds += longest;
    }
    return seconds;
  }

  void review() {
    chooser.observe(window_);
    chooser.review();
    start_window();
  }

  timings::history findings() {
    chooser.observe(window_);
    return chooser.findings();
  }

private:
  void start_window() {
    window_ = {0, {kernels_.size(), std::vector<dispatch::dispatcher::window::work>(2)}};
  }

  std::vector<simulated_kernel> kernels_;
  std::array<double, 2> slowdown_{1, 1};
  dispatch::dispatcher::window window_;

public:
  dispatch::dispatcher chooser;
  /// By kernel, the first worker's of its last launch.
  std::vector<double> shares;
};

timings::history after_runs(const std::vector<simulated_kernel>& kernels, int passes,
                            int64_t items) {
  timings::history known;
  for (int run = 0; run < 6; ++run) {
    simulated_job job(kernels, known);
    job.run(passes, items);
    for (const auto& [key, runs] : job.findings().timings)
      known.timings[key].push_back(runs.front());
  }
  return known;
}

TEST_CASE("with a warm history, every size comes within 5% of the better device") {
  const std::vector<simulated_kernel> kernels{{{2e-9, 2e-8}}};
  for (const int64_t items : {16, 256, 4096, 1 << 16, 1 << 24}) {
    const timings::history known = after_runs(kernels, 200, items);
    const auto count = static_cast<double>(items);
    const double best = 200 * std::min(6e-6 + 2e-9 * count, 1e-6 + 2e-8 * count);
    CAPTURE(items);
    CHECK(simulated_job(kernels, known).run(200, items) < 1.05 * best);
  }
}

TEST_CASE("two unequal CPUs end together, whatever was expected of them") {
  const timings::history none;
  simulated_job job({{{3e-8, 1e-8}, {}, false}}, none, false);
  job.run(20, 1 << 20);
  CHECK(job.shares[0] == Approx(0.25).margin(0.01));
  job.load(cpu, 3, false);
  job.run(60, 1 << 20);
  CHECK(job.shares[0] == Approx(0.5).epsilon(0.03));
}

TEST_CASE("shares are put right after one launch, though that was expected to take no time") {
  const timings::history none;
  simulated_job job({{{3e-3, 1e-3}, {}, false}}, none, false);
  job.run(2, 256);
  CHECK(job.shares[0] == Approx(0.25).margin(0.01));
}

TEST_CASE("work leaves a device that another process takes, and comes back when it is free") {
  const std::vector<simulated_kernel> kernels{{{2e-9, 8e-9}}};
  const timings::history known = after_runs(kernels, 100'000, 2048);
  simulated_job job(kernels, known);
  job.run(20'000, 2048);
  CHECK(job.shares[0] == 1);
  job.load(gpu, 20);
  job.run(20'000, 2048);
  CHECK(job.shares[0] == 0);
  CHECK(job.chooser.decisions().back().why.find("another process") != std::string::npos);
  job.load(gpu, 1);
  job.run(20'000, 2048);
  CHECK(job.shares[0] == 1);
}

TEST_CASE("a device is not left for being slow in its first few launches") {
  const std::vector<simulated_kernel> kernels{{{2e-8, 2e-9}}};
  const timings::history known = after_runs(kernels, 5000, 1024);
  simulated_job job(kernels, known);
  job.load(cpu, 1000, false);
  job.run(1, 1024);
  for (int window = 0; window < 3; ++window) {
    job.review();
    job.run(5, 1024);
  }
  job.load(cpu, 1, false);
  job.run(4000, 1024);
  CHECK(job.chooser.decisions().size() == 1);
  CHECK(job.shares[0] == 0);
}

TEST_CASE("a kernel that may round differently stays on the GPU, however slow that is") {
  const timings::history none;
  simulated_job job({{{1e-6, 1e-9}, {}, false}}, none);
  job.load(gpu, 20);
  job.run(100, 1 << 16);
  CHECK(job.shares[0] == 1);
}

TEST_CASE("a kernel stays with the data that it takes, unless the gain pays for the transfers") {
  const auto share_of_second = [](double bytes) {
    const std::vector<simulated_kernel> kernels{{{1e-9, 1e-6}, {{0, bytes, true}}, false},
                                                {{2e-8, 1e-9}, {{0, bytes, true}}}};
    timings::history known = after_runs({kernels[0], {kernels[1].seconds}}, 2000, 4096);
    simulated_job job(kernels, known);
    job.run(2000, 4096);
    return job.shares[1];
  };
  CHECK(share_of_second(1e3) == 0);
  CHECK(share_of_second(1e8) == 1);
}

TEST_CASE("a device is not given more than it can hold") {
  const timings::history none;
  simulated_job job({{{1e-9, 1e-7}}}, none, true, 1e8);
  job.run(10, 1 << 20);
  CHECK(job.shares[0] <= 0.1);
}

TEST_CASE("a few slow runs do not move the history") {
  timings::history known;
  known.timings[{}] = {{900, 1}, {2, 1}, {1, 1}, {70, 1}, {3, 1}};
  CHECK(known.usual({}).value_or(timings::history::summary{}).seconds_per_item == 3);
}

} // namespace
} // namespace dcl
