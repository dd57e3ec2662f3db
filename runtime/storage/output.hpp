// What `store` and `append` write, and how it becomes the output.
#pragma once

#include <memory>

#include "runtime/network/network.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/storage/staged_file.hpp"
#include "runtime/storage/stored_dataset.hpp"

namespace dcl {

class output_file;

/// The output of a job that has checkpoints is written as segments, which never change once they
/// are sealed, and are put together at the end.
struct segmented_output {
  std::filesystem::path folder;
  /// No file there has this number, or a later one.
  int64_t next_segment = 1;
  /// What earlier runs have written.
  stored_datasets so_far;
};

/// As HDF5 reads a path: from the root, and without empty parts or dots. Throws input_error.
std::string normal_name(const std::string& name);

std::filesystem::path segment_path(const std::filesystem::path& folder, int64_t segment);

/// Every rank makes every call but those that write, in the same order. Data is written
/// independently, so a rank with none has nothing to join.
class output {
public:
  /// Fails now if the file cannot be written, or is one of `kept`.
  output(network& ranks, std::string path, std::vector<std::string> kept,
         std::vector<parameter_value> parameters, std::optional<segmented_output> segments);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  /// Makes a dataset, or with `as_frame` one more frame of it, the target of `write`.
  void begin(const std::string& name, const type& element, const shape& extents, bool as_frame);
  void write(const region& elements, const std::byte* packed);
  /// The same, but a little at a time as `write_some` is called, or else when it must be.
  void write_later(region elements, std::vector<std::byte> packed);
  /// Returns whether more is left.
  bool write_some();
  void write_all();

  [[nodiscard]] const stored_datasets& datasets() const { return datasets_; }
  /// Closes the segment, if anything has gone into it, and returns its number. It is not synced.
  std::optional<int64_t> seal();
  /// Gives the whole output its name, with an XDMF file beside it if it holds grids.
  void publish();

private:
  std::string stage();
  void open(const std::string& path, const std::string& title);
  void close();
  void check_fits(const std::string& name, const std::string& given_name,
                  const stored_dataset& wanted) const;
  void assemble(const std::string& draft);

  network& ranks_;
  std::string path_;
  std::vector<std::string> kept_;
  std::vector<parameter_value> parameters_;
  std::optional<std::filesystem::path> segments_;
  /// The one that is open, or will be opened next.
  int64_t segment_ = 0;
  stored_datasets datasets_;
  std::string draft_prefix_ = staged_file::usual_prefix;
  /// Only the first rank has these.
  std::optional<staged_file> staged_;
  std::optional<staged_file> staged_segment_;
  std::unique_ptr<output_file> open_;
};

} // namespace dcl
