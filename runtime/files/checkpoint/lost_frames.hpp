// What an output lacks when some of its segments are damaged.
#pragma once

#include <set>

#include "core/span.hpp"
#include "runtime/files/output/stored_dataset.hpp"

namespace dcl::checkpoint {

/// In ascending order. A dataset that was stored counts as one frame.
std::vector<span> frames_in(const output::stored_dataset& data, const std::set<int64_t>& segments);

/// Such as "frames 0 to 9 of 'u', the dataset 'first'", or "" if these segments hold nothing.
std::string describe_contents(const output::stored_datasets& datasets,
                              const std::set<int64_t>& segments);

} // namespace dcl::checkpoint
