// The part of a dataset that a load takes, as an array of its own in the buffer's order.
#pragma once

#include "runtime/files/inputs/fitting.hpp"
#include "runtime/files/io/boxes.hpp"

namespace dcl::inputs {

class dataset_slice {
public:
  /// Throws input_error if an index is outside the dataset.
  dataset_slice(std::shared_ptr<dataset> whole, bool is_reversed,
                const std::vector<dataset_index>& indices);

  [[nodiscard]] const dataset& whole() const { return *whole_; }
  /// Reads items, counted in the slice's memory order, packed. Throws run_error if the input has
  /// changed.
  void read(const std::vector<regions::block>& items, std::byte* to);
  /// Frees caches.
  void rest();
  /// An item's indices in the whole dataset, in the order in which the load writes them.
  [[nodiscard]] shape indices_in_whole(int64_t item) const;

private:
  void read_box(const io::box& part, std::byte* to);
  /// Where a box of the slice lies in the file.
  [[nodiscard]] hyperslab stored_part(const io::box& part) const;
  void hold_around(const io::box& part);
  void pick_from_held(const io::box& part, std::byte* to) const;

  std::shared_ptr<dataset> whole_;
  bool is_reversed_;
  /// One for each dimension of the dataset, in the load's order.
  std::vector<dataset_index> axes_;
  /// With a 1 for each single index.
  shape extents_;
  /// Whether the file has the items in another order than the slice.
  bool is_reordered_ = false;
  /// Whether more slices are likely to follow, each from where the last one ended.
  bool keeps_place_;
  /// For reordering: a box of the slice, and its items in the order of the file.
  io::box held_box_;
  std::vector<std::byte> held_;
};

} // namespace dcl::inputs
