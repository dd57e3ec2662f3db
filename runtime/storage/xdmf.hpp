// Describes an output's grids to ParaView and VisIt.
#pragma once

#include <map>
#include <optional>

#include "dcl/plan/types.hpp"
#include "runtime/regions/shape.hpp"

namespace dcl {

struct stored_dataset {
  type element;
  /// Of the buffer, or of one frame.
  shape extents;
  /// How many were appended. Empty for a dataset that was stored.
  std::optional<int64_t> frames;

  /// With a last dimension for a vector's lanes.
  [[nodiscard]] shape item_extents() const {
    shape all = extents;
    if (element.lanes > 1) all.push_back(element.lanes);
    return all;
  }
};

/// Writes NAME.xdmf for NAME.h5, if any dataset is a grid of two or three dimensions. An earlier
/// one is replaced or removed only if dcl wrote it. The output is whole by now, so a failure here
/// is a warning.
void write_xdmf_beside(const std::string& output_path,
                       const std::map<std::string, stored_dataset>& datasets,
                       const std::vector<std::string>& kept);

} // namespace dcl
