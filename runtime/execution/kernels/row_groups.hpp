// The work-groups for a launch that gives no local size, and whose kernel cannot see them.
#pragma once

#include "runtime/planning/clauses/launch_facts.hpp"
#include "runtime/platform/backend/device_info.hpp"

namespace dcl::kernels {

/// Groups are stretches of one row. The last `rest` items of each row are a launch of their own.
struct row_groups {
  /// 0 leaves the choice to the driver.
  int64_t width = 0;
  int64_t rest = 0;
  int64_t rest_width = 1;
};

/// A driver must divide the part exactly, and on awkward sizes its groups get tiny: NVIDIA's ran a
/// stencil with rows of 4099 a hundred times slower, and PoCL's four times. `widest` is the most
/// that the kernel allows.
row_groups groups_for(const backend::device_info& on, int64_t widest, const group_box& items);

} // namespace dcl::kernels
