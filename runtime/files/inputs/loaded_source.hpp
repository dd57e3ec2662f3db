// The source of values that turns a dataset's items into a buffer's elements.
#pragma once

#include "runtime/files/inputs/dataset_slice.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::inputs {

/// The slice has as many values as the buffer. One that an integer type cannot hold exactly, or
/// that is beyond a real type's range, is an error when it is read.
std::shared_ptr<regions::value_source> loaded_source(dataset_slice from, const type& element);

} // namespace dcl::inputs
