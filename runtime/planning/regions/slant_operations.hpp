// Set operations on two sections whose runs drift slowly against each other.
#pragma once

#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::regions {

/// Which elements the result keeps, by where they are.
struct rule {
  bool only_first;
  bool only_second;
  bool both;

  [[nodiscard]] rule mirrored() const { return {only_second, only_first, both}; }
};

/// Whether each repeat of `a` meets a few runs of `b`, and nearly as the repeat before did. Neither
/// is solid, and the period of `a` is not the shorter.
bool drift_slowly(const region::section& a, const region::section& b, span part);
/// Takes a step for each repeat at which two edges cross.
void combine_drifting(const region::section& a, const region::section& b, span part, rule keep,
                      region_builder& out);
/// What `runs` leaves of `part`, which is within its bounds.
void append_gaps(const slant& runs, span part, region_builder& out);

} // namespace dcl::regions
