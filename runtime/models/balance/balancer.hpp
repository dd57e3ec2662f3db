// The load balancer, which moves the cut between devices, so that their parts take equal time. It
// touches no device or network.
#pragma once

#include <cstdint>

#include "runtime/models/balance/cost_profile.hpp"

namespace dcl::balance {

/// The launches between two reviews, of those whose parts follow the weights.
struct balance_window {
  std::vector<cost_stretch> costs{};
  /// The kernel that took longest. Windows of different kernels say nothing of each other.
  int kernel = 0;
  /// Of the buffers that a move would take along.
  double bytes = 0;
  /// The wall time in which not even the busiest worker ran a kernel.
  double idle_seconds = 0;
  /// By worker, how much of its memory it has used. May be empty.
  std::vector<double> fullness{};
};

/// Cost is put down to places, whether the groups there are slow or the worker that ran them. In
/// the second case the estimate is off, and the next few moves make up the difference.
///
/// Every rank makes the same calls with the same values, and so comes to the same weights.
class balancer {
public:
  /// With `always_moves`, the bounds move however little that gains.
  balancer(int workers, bool always_moves);

  /// The bounds that launches have while it sees no reason to move them, and that it goes back to.
  /// They are even until this is called.
  void set_base(std::vector<double> base);
  [[nodiscard]] bool is_at_base() const { return is_at_base_; }
  /// Returns whether the bounds have changed.
  bool review(const balance_window& ended);

  /// From 0 to 1, with a worker's part between each two.
  [[nodiscard]] const std::vector<double>& bounds() const { return bounds_; }
  [[nodiscard]] std::vector<std::int64_t> weights() const;
  /// Whether the work seems uneven, so that it pays to see where in a part the time goes.
  [[nodiscard]] bool is_alert() const { return !is_at_base_ || windows_uneven_ > 0; }
  /// The kernel time that the next window should have.
  [[nodiscard]] double window_seconds() const { return window_seconds_; }

private:
  [[nodiscard]] bool is_convinced(const balance_window& ended, double gain, double longest,
                                  const std::vector<double>& shift);
  [[nodiscard]] std::vector<double> aim(const std::vector<double>& best) const;
  [[nodiscard]] bool fits(const std::vector<double>& tried,
                          const std::vector<double>& fullness) const;
  bool move(const std::vector<double>& towards, const balance_window& ended);

  bool always_moves_;
  std::vector<double> base_;
  std::vector<double> bounds_;
  bool is_at_base_ = true;
  /// By worker, the least and the greatest place that it has held. Memory is not given back.
  std::vector<std::pair<double, double>> held_;
  double window_seconds_;

  int kernel_ = -1;
  /// The latest windows in a row whose best cuts were nearly the base.
  int windows_near_base_ = 0;
  /// Since the work last looked even, or the bounds moved.
  int windows_uneven_ = 0;
  double evidence_ = 0;
  double seconds_lost_ = 0;
  std::vector<double> wanted_shift_;

  std::vector<double> last_best_;
  std::vector<double> last_drift_;
  std::vector<double> last_move_;
  /// Each move that undoes the one before makes the next harder.
  double caution_ = 1;
  bool has_just_moved_ = false;
  /// For each second of kernel time.
  double usual_idleness_ = 0;
  /// For planning and allocating, as the last move showed.
  double move_seconds_ = 0;
};

} // namespace dcl::balance
