// Turns a dataset's items into a buffer's elements.
#pragma once

#include "runtime/regions/source.hpp"
#include "runtime/storage/dataset.hpp"

namespace dcl {

/// The dataset has as many values as the buffer. One that an integer type cannot hold exactly is an
/// error when it is read.
std::shared_ptr<source> loaded_source(std::unique_ptr<dataset> from, const type& element);

} // namespace dcl
