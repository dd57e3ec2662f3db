// NumPy's .npy format, in a file of its own or inside a .npz.
#pragma once

#include "runtime/files/inputs/linear_dataset.hpp"

namespace dcl::inputs {

class npy_dataset : public linear_dataset {
protected:
  /// Reads the header of a .npy that has `size` bytes. `title` must be set.
  void describe(int64_t size, const type& element);
  /// Counts from the start of the .npy.
  virtual void read_bytes(int64_t at, std::span<std::byte> to) = 0;

private:
  void read_items(int64_t first, std::span<std::byte> to) final {
    read_bytes(data_offset_ + first * static_cast<int64_t>(stored_bytes()), to);
  }

  int64_t data_offset_ = 0;
};

} // namespace dcl::inputs
