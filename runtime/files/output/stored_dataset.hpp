// The description of a dataset in an output, and of the segments that hold its frames.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/shape.hpp"
#include "dcl/plan/types.hpp"

namespace dcl::output {

struct stored_dataset {
  /// What one segment has of it.
  struct piece {
    int64_t segment = 0;
    /// 0 for a dataset that was stored.
    int64_t frames = 0;
  };

  type element;
  /// Of the buffer, or of one frame.
  shape extents;
  /// How many were appended. Empty for a dataset that was stored.
  std::optional<int64_t> frames;
  std::vector<piece> pieces{};

  /// With a last dimension for a vector's lanes.
  [[nodiscard]] shape item_extents() const {
    shape all = extents;
    if (element.lanes > 1) all.push_back(element.lanes);
    return all;
  }
};

/// By path, which starts with a slash.
using stored_datasets = std::map<std::string, stored_dataset>;

inline std::set<int64_t> segments_of(const stored_datasets& datasets) {
  std::set<int64_t> segments;
  for (const auto& [name, data] : datasets) {
    for (const stored_dataset::piece& piece : data.pieces) segments.insert(piece.segment);
  }
  return segments;
}

struct parameter_value {
  std::string name;
  scalar type;
  number value;
};

} // namespace dcl::output
