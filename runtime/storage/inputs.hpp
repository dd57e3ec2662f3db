// The files that `load` reads.
#pragma once

#include <map>

#include "dcl/plan/description.hpp"
#include "runtime/regions/source.hpp"
#include "runtime/storage/dataset.hpp"

namespace dcl {

/// A dataset's name means the same with a slash in front.
inline std::string without_slash(const std::string& name) {
  return name.substr(name.starts_with('/') ? 1 : 0);
}

class inputs {
public:
  /// Each option is FILE.h5 or NAME=FILE. Throws if a file cannot be read.
  explicit inputs(const std::vector<std::string>& options);

  /// The NAME, or "", and the FILE of each option that counts.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> named_paths() const;
  /// The NAME of each NAME=FILE that none of these loads reads.
  [[nodiscard]] std::vector<std::string> names_not_among(
      const std::vector<load_description>& loads) const;
  /// The extent that a load's dataset gives one dimension of its buffer, if it is there and says.
  [[nodiscard]] std::optional<int64_t> extent_for(const load_description& load,
                                                  std::size_t dimension) const;
  /// Throws if the dataset is missing, or does not suit the buffer.
  [[nodiscard]] std::shared_ptr<source> open(const std::string& name,
                                             const std::string& buffer_name, const type& element,
                                             const shape& extents) const;
  /// Null if no input has it. With no `element`, it cannot be read.
  [[nodiscard]] std::unique_ptr<dataset> find(const std::string& name, const type* element) const;

private:
  [[noreturn]] void report_missing(const std::string& name) const;

  std::vector<std::string> hdf5_files_;
  /// By the dataset's name, without a leading slash.
  std::map<std::string, std::string> array_files_;
};

} // namespace dcl
