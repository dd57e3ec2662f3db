// An array in an input file, seen as items of the kind that a buffer asks for.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/scalars.hpp"
#include "runtime/regions/blocks.hpp"
#include "runtime/regions/shape.hpp"

namespace dcl {

/// An item is a scalar, or for a buffer of structs one struct. Each rank reads on its own.
class dataset {
public:
  /// netCDF's packing: a value is the stored one times `scale`, plus `offset`.
  struct packing {
    double scale = 1;
    double offset = 0;
  };

  dataset() = default;
  dataset(const dataset&) = delete;
  dataset& operator=(const dataset&) = delete;
  virtual ~dataset() = default;

  /// Reads items, counted in the order of the file, packed and in the host's byte order.
  virtual void read(const std::vector<block>& items, std::byte* packed) = 0;
  /// Frees caches.
  virtual void rest() {}

  /// Such as "the dataset 'u' of in.h5".
  std::string title;
  shape extents;
  std::size_t item_bytes = 0;
  /// The scalars of an item as it is read, in the order of the buffer's own.
  std::vector<leaf> leaves;
  /// Whether an item is a whole vector, rather than one of its lanes.
  bool has_whole_elements = false;
  std::optional<packing> packed;
  /// Whether its values are in other files than the input, which only links to them.
  bool lies_elsewhere = false;
  /// What to add to a message about its shape.
  std::string shape_hint;
};

/// Null if the file has no such dataset. With no `element`, only the extents are filled in.
std::unique_ptr<dataset> open_hdf5_dataset(const std::string& path, const std::string& name,
                                           const type* element);
/// Throws unless the file is HDF5. Returns some of the datasets in it.
std::vector<std::string> list_hdf5_datasets(const std::string& path);
/// A `.npy` file, or else raw elements.
std::unique_ptr<dataset> open_array_file(const std::string& path, const type* element);

} // namespace dcl
