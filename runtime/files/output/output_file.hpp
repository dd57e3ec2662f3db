// One HDF5 file that ranks write together: a whole output, or a segment of one.
#pragma once

#include <deque>

#include "runtime/files/io/hdf5.hpp"
#include "runtime/files/output/stored_dataset.hpp"
#include "runtime/planning/regions/region.hpp"

namespace dcl::output {

/// Every rank makes every call but those that write, in the same order, and after a barrier: HDF5's
/// collective calls would wait for ever for a rank that has failed. For the same reason, a file of
/// several ranks must not be destroyed unless it has been closed.
class output_file {
public:
  /// Raised when a reader would have to tell the new layout from the old.
  static constexpr int format_version = 1;

  /// Whether dcl wrote the file.
  static bool is_output(const std::string& path);

  /// A rank that writes alone gives no communicator. `title` is for messages, such as "the output
  /// heat.h5".
  output_file(std::optional<int> communicator, const std::string& path, std::string title,
              const std::vector<parameter_value>& parameters);

  /// With no frames yet, if it takes frames.
  void create(const std::string& name, const stored_dataset& described);
  /// Makes the dataset with all its frames, as one stretch of the file that needs no further call
  /// of HDF5 to be filled.
  void reserve(const std::string& name, const stored_dataset& described,
               const std::vector<span>& lost_frames);
  void remove(const std::string& name);
  /// Makes the dataset the target of `write`. If it takes frames, it grows to hold so many, and the
  /// target is the last.
  void aim(const std::string& name, const stored_dataset& described, int64_t frames);
  void write(const regions::region& elements, const std::byte* packed) {
    write(target_, elements, packed);
  }
  /// The same, once `write_some` gets to it. That must be before the dataset is closed.
  void write_later(regions::region elements, std::vector<std::byte> packed);
  /// Returns whether more is left.
  bool write_some();
  /// Whether the next `aim` closes the datasets that are open.
  [[nodiscard]] bool is_crowded() const { return datasets_.size() >= most_open; }
  void close();

private:
  static constexpr std::size_t most_open = 64;

  struct target {
    hid_t dataset = H5I_INVALID_HID;
    type element;
    shape item_extents;
    /// Empty if it takes no frames.
    std::optional<int64_t> frames;
  };
  struct waiting_write {
    target aimed;
    regions::region elements;
    std::vector<std::byte> packed;
    std::size_t bytes_written = 0;
  };

  void write(const target& aimed, const regions::region& elements, const std::byte* packed);
  io::hdf5_handle add_dataset(const std::string& name, const type& element, hid_t space,
                              hid_t creation);
  void add_attribute(hid_t object, const std::string& name, scalar type, const shape& extents,
                     const void* values);
  void record(const parameter_value& parameter);
  void check(bool succeeded) const;

  std::string title_;
  io::hdf5_handle file_;
  std::map<std::string, io::hdf5_handle> datasets_;

  target target_;
  std::deque<waiting_write> waiting_;
  std::size_t bytes_waiting_ = 0;
};

} // namespace dcl::output
