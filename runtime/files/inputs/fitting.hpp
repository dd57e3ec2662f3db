// The rules for whether the shape of a dataset, or of a slice of it, suits a buffer.
#pragma once

#include "dcl/plan/description.hpp"
#include "runtime/files/inputs/dataset.hpp"

namespace dcl::inputs {

/// In place of an extent that is not yet known.
constexpr int64_t unknown_extent = -1;

/// One index of a dataset's slice. For `*` the numbers do not count, and before the run only
/// `kind` is known.
struct dataset_index {
  index_kind kind = index_kind::whole;
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = unknown_extent;
};

struct load_request {
  std::string dataset;
  std::vector<dataset_index> indices;
  std::string buffer;
  const type& element;
  shape extents;
  /// For messages, the parameter that is each unknown extent, or "".
  std::vector<std::string> parameters{};
};

/// A way in which a dataset suits a buffer.
struct dataset_fit {
  /// Whether the load's indices run from the dataset's last dimension to its first.
  bool is_reversed = false;
  /// The buffer's, with those filled in that the dataset gives.
  shape extents;
};

/// None, one, or for a MATLAB array two that load different things. The first is then in MATLAB's
/// order of indices.
std::vector<dataset_fit> ways_to_fit(const dataset& values, const load_request& load);

/// The message for a dataset that fits in no way.
std::string misfit_of(const dataset& values, const load_request& load);
/// The message for one that fits in two.
std::string ambiguity_of(const dataset& values, const load_request& load);

} // namespace dcl::inputs
