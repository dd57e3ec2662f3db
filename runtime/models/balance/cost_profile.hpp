// A profile of where along a cut the time goes, from which parts of equal time follow.
#pragma once

#include <array>
#include <vector>

namespace dcl::balance {

/// Time that is spread evenly over an interval of the launch, which goes from 0 to 1.
struct cost_stretch {
  double begin = 0;
  double end = 0;
  double seconds = 0;
};

/// Where a part is divided, to see how its time is spread. A cut moves by its ends, so those are
/// looked at most closely.
inline constexpr std::array strip_bounds{0.0,  1 / 64.0,  1 / 16.0,  0.25, 0.5,
                                         0.75, 15 / 16.0, 63 / 64.0, 1.0};

/// What it is taken to cost to give work to another worker.
constexpr double bytes_moved_each_second = 1e9;

class cost_profile {
public:
  /// They may overlap, and then add up.
  explicit cost_profile(const std::vector<cost_stretch>& stretches);

  [[nodiscard]] double total() const { return before_.back(); }
  /// `bounds` ascend from 0 to 1, with a part between each two.
  [[nodiscard]] double longest_part(const std::vector<double>& bounds) const;
  /// The bounds of so many parts that take equal time.
  [[nodiscard]] std::vector<double> even_bounds(int parts) const;

private:
  [[nodiscard]] double seconds_before(double place) const;

  /// The places at which the cost changes, and the time up to each.
  std::vector<double> places_{0};
  std::vector<double> before_{0};
};

} // namespace dcl::balance
