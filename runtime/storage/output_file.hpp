// One HDF5 file that all ranks write: a whole output, or a segment of one.
#pragma once

#include "runtime/network/network.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/storage/hdf5.hpp"
#include "runtime/storage/stored_dataset.hpp"

namespace dcl {

/// Every rank makes every call but `write`, in the same order, and after a barrier: HDF5's
/// collective calls would wait for ever for a rank that has failed. For the same reason, it must
/// not be destroyed unless it has been closed.
class output_file {
public:
  /// Raised when a reader would have to tell the new layout from the old.
  static constexpr int format_version = 1;

  /// `title` is for messages, such as "the output heat.h5".
  output_file(network& ranks, const std::string& path, std::string title,
              const std::vector<parameter_value>& parameters);

  /// With no frames yet, if it takes frames.
  void create(const std::string& name, const stored_dataset& described);
  void remove(const std::string& name);
  /// Makes the dataset the target of `write`. If it takes frames, it grows to hold so many, and the
  /// target is the last.
  void aim(const std::string& name, const stored_dataset& described, int64_t frames);
  void write(const region& elements, const std::byte* packed);
  /// Fills the target, or its last `frames`, from the dataset of this name in another file.
  void copy_from(const std::string& path, const std::string& name, int64_t frames);
  void close();

private:
  void record(const parameter_value& parameter);
  void check(bool succeeded) const;

  network& ranks_;
  std::string title_;
  hdf5_handle file_;
  std::map<std::string, hdf5_handle> datasets_;

  const stored_dataset* described_ = nullptr;
  int64_t frames_ = 0;
  hid_t target_ = H5I_INVALID_HID;
  hdf5_handle space_;
  hdf5_handle item_type_;
};

} // namespace dcl
