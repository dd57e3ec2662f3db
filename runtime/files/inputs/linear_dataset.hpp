// A dataset whose items lie one after another, as those of .npy, raw and MATLAB files do.
#pragma once

#include "runtime/files/inputs/item_types.hpp"
#include "runtime/planning/regions/blocks.hpp"

namespace dcl::inputs {

class linear_dataset : public dataset {
public:
  void read(const hyperslab& part, std::byte* packed) override;

protected:
  /// Says how items are stored, if that is not as `item` has them. Throws if they do not suit.
  void convert_from(io::hdf5_handle stored, const type& wanted);
  /// Fills `to` with stored items, from this one on. The calls for one part ascend.
  virtual void read_items(int64_t first, std::span<std::byte> to) = 0;
  [[nodiscard]] std::size_t stored_bytes() const {
    return stored_.is_open() ? stored_bytes_ : item.bytes;
  }

private:
  void read_block(const regions::block& items, std::byte* to);
  void read_stored(const hyperslab& part, std::byte* to);

  /// Not open if nothing needs converting.
  io::hdf5_handle stored_;
  std::size_t stored_bytes_ = 0;
  io::hdf5_handle read_as_;
};

} // namespace dcl::inputs
