// The analysis of what bounds a run, and each phase of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace dcl::trace {

/// What a rank has done since the run began. Kernels' times are those of an average device of it.
struct progress_sample {
  double at = 0;
  double kernel_seconds = 0;
  /// Of those, the ones that went at the speed of memory.
  double streaming_seconds = 0;
  double wait_seconds = 0;
  double io_seconds = 0;
  double host_seconds = 0;
  double messages = 0;
  double bytes_sent = 0;
};

/// Keeps a bounded number of samples, which grow further apart as the run goes on.
class progress_log {
public:
  [[nodiscard]] bool is_due(double at) const { return at >= next_; }
  void add(const progress_sample& now);
  [[nodiscard]] const std::vector<progress_sample>& samples() const { return samples_; }

private:
  std::vector<progress_sample> samples_{{}};
  double interval_ = 1e-4;
  double next_ = 0;
};

enum class bound : std::uint8_t { compute, memory, transfer, latency, imbalance };
constexpr std::array<const char*, 5> bound_names{"compute", "memory", "transfer", "latency",
                                                 "imbalance"};

struct phase {
  double begin = 0;
  double end = 0;
  /// By bound, an average rank's. They add up to the phase's length.
  std::array<double, bound_names.size()> seconds{};
  /// The parts of transfer and of latency that are spent waiting for other ranks, and the part of
  /// latency that is a host program's own.
  double volume_seconds = 0;
  double delay_seconds = 0;
  double host_seconds = 0;

  /// The greatest loss if that is a quarter of the time, and otherwise what bounds the kernels.
  [[nodiscard]] bound bound_by() const;
  [[nodiscard]] std::string advice() const;
};

struct run_phases {
  phase whole;
  std::vector<phase> phases;
};

/// `ranks` has each rank's samples.
run_phases find_phases(const std::vector<std::vector<progress_sample>>& ranks);

} // namespace dcl::trace
