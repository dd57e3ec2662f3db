// Values as the datasets of an HDF5 file that one rank has open.
#pragma once

#include <filesystem>

#include "runtime/files/io/hdf5.hpp"

namespace dcl::checkpoint {

/// Names are paths, and their groups are made as needed. Every fault throws run_error.
class value_file {
public:
  /// Takes a handle that may not be open, and then throws.
  value_file(std::filesystem::path path, io::hdf5_handle file, bool writes);
  /// Opens a file that exists.
  value_file(const std::filesystem::path& path, bool writes);

  io::hdf5_handle create(const std::string& name, hid_t type, const shape& extents,
                         hid_t creation = H5P_DEFAULT);
  [[nodiscard]] io::hdf5_handle open(const std::string& name) const;

  /// The numbers are all integers or all reals. One alone is written as a scalar.
  void put_numbers(const std::string& name, const std::vector<number>& values);
  void put_rows(const std::string& name, const std::vector<shape>& rows, int64_t columns);
  void put_texts(const std::string& name, const std::vector<std::string>& texts);
  void put_attribute(const std::string& object, const std::string& name, int64_t value);
  /// Reports what writing the file's own structure runs into.
  void close();

  [[nodiscard]] std::vector<number> numbers(const std::string& name) const;
  [[nodiscard]] std::vector<shape> rows(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const;
  /// Reads a stretch of the dataset's items, which count in memory order.
  void read_items(const std::string& name, hid_t type, span items, std::byte* packed) const;
  [[nodiscard]] int64_t attribute(const std::string& object, const std::string& name) const;
  /// Empty if there is no such group.
  [[nodiscard]] std::vector<std::string> names_in(const std::string& group) const;

private:
  void put(const std::string& name, hid_t type, const shape& extents, const void* values);
  template <typename Value>
  std::vector<Value> get(hid_t data, hid_t type) const;
  void check(bool succeeded) const;

  std::filesystem::path path_;
  io::hdf5_handle file_;
  bool writes_;
};

} // namespace dcl::checkpoint
