// The numbers by which the planner knows buffers, kernels and workers, each a type of its own.
#pragma once

#include <cstddef>

namespace dcl {

/// A device of the job. Workers are numbered node by node, and within a node rank by rank.
enum class worker_id : int {};
/// A buffer's data. Unlike the buffer's name, it is not changed by `swap`.
enum class buffer_id : int { none = -1 };
enum class kernel_id : int {};
/// One of a buffer's sources: a dataset or a fill whose values no device has had to hold yet.
enum class source_slot : int {};

template <typename Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

} // namespace dcl
