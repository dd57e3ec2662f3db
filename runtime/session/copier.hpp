// Copies between slices. A copy is a launch like any other, of a kernel that dcl writes itself, so
// it is cut, fed and replayed in the same way.
#pragma once

#include <map>

#include "runtime/session/launcher.hpp"
#include "runtime/session/slicing.hpp"

namespace dcl {

class copier {
public:
  explicit copier(pipeline& steps) : steps_(steps) {}

  /// The slices have as many elements, of one type. They may overlap.
  void copy(buffer_id target, const strided_slice& to, buffer_id origin, const strided_slice& from);
  /// Copies a slice to the start of a spare buffer, which is valid until the next call.
  buffer_id compact(buffer_id origin, const strided_slice& from);

private:
  launcher& kernel_for(std::size_t element_bytes, std::size_t target_axes, std::size_t origin_axes);

  pipeline& steps_;
  std::map<std::array<std::size_t, 3>, launcher> kernels_;
  std::map<std::pair<std::string, shape>, buffer_id> spares_;
  /// The one spare that holds memory.
  buffer_id spare_in_use_ = buffer_id::none;
};

} // namespace dcl
