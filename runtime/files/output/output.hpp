// What `store` and `append` write: the output itself, or its segments.
#pragma once

#include <memory>

#include "runtime/files/output/output_target.hpp"
#include "runtime/planning/regions/region.hpp"

namespace dcl::output {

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

/// The `dataset_path` of a name. Throws input_error if no dataset can have it.
std::string normal_name(const std::string& name);

std::filesystem::path segment_path(const std::filesystem::path& folder, int64_t segment);

/// Collective. A sync flushes only its own node's writes, so every rank makes one.
void sync_on_all_nodes(comm::network& ranks, const std::filesystem::path& path);

/// Every rank makes every call but those that write, in the same order. Data is written
/// independently, so a rank with none has nothing to join.
class output {
public:
  /// Fails now if the job may not write the file.
  output(comm::network& ranks, output_name name, std::vector<parameter_value> parameters,
         std::optional<segmented_output> segments);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  /// Makes a dataset, or with `as_frame` one more frame of it, the target of `write`.
  void begin(const std::string& name, const type& element, const shape& extents, bool as_frame);
  void write(const regions::region& elements, const std::byte* packed);
  /// The same, but a little at a time as `write_some` is called, or else when it must be.
  void write_later(regions::region elements, std::vector<std::byte> packed);
  /// Returns whether more is left.
  bool write_some();
  void write_all();

  [[nodiscard]] const stored_datasets& datasets() const { return datasets_; }
  [[nodiscard]] const std::vector<parameter_value>& parameters() const { return parameters_; }
  [[nodiscard]] output_target& target() { return target_; }
  /// Closes the segment, if anything has gone into it, and returns its number. It is not synced.
  std::optional<int64_t> seal();
  /// For an output with no segments: closes it, and gives it its name.
  void publish();

private:
  void open(const std::string& path, const std::string& title);
  void close();
  void check_fits(const std::string& name, const std::string& given_name,
                  const stored_dataset& wanted) const;

  comm::network& ranks_;
  output_target target_;
  std::vector<parameter_value> parameters_;
  std::optional<std::filesystem::path> segments_;
  /// The one that is open, or will be opened next.
  int64_t segment_ = 0;
  stored_datasets datasets_;
  /// Only the first rank has it.
  std::optional<io::staged_file> staged_segment_;
  std::filesystem::path open_path_;
  std::unique_ptr<output_file> open_;
};

} // namespace dcl::output
