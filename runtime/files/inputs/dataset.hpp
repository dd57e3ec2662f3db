// What every input format gives: named arrays, of which each rank reads parts on its own.
#pragma once

#include <memory>

#include "core/scalars.hpp"
#include "core/shape.hpp"
#include "core/span.hpp"
#include "runtime/files/inputs/packing.hpp"
#include "runtime/files/inputs/stamped_file.hpp"

namespace dcl::inputs {

/// In each dimension, `extents` indices from `start`, a positive `step` apart.
struct hyperslab {
  shape start;
  shape step;
  shape extents;
};

/// An item is one entry of a dataset as it is read: a scalar, a complex number or a struct.
struct item_layout {
  std::size_t bytes = 0;
  /// Its scalars, in the order of the buffer's own.
  std::vector<leaf> leaves;
  /// Whether it is a whole vector, rather than one of its lanes.
  bool is_whole_vector = false;
};

/// How the indices that a user writes relate to a dataset's `extents`.
enum class index_order : std::uint8_t {
  as_stored,
  reversed,
  /// Either will do, since MATLAB's users keep their indices or their order in memory.
  matlab
};

/// Another file than the input that holds values of a dataset.
struct linked_file {
  /// Canonical.
  std::string path;
  /// For each dimension, the indices between which its values lie. Empty for all.
  std::vector<span> bounds{};
  /// As the job first saw it.
  std::optional<file_stamp> stamp{};
};

class input_file;

/// An array in a file, seen as items of the kind that a buffer asks for.
class dataset {
public:
  dataset() = default;
  dataset(const dataset&) = delete;
  dataset& operator=(const dataset&) = delete;
  virtual ~dataset() = default;

  /// Reads the items of a part that is not empty, packed and in the host's byte order.
  virtual void read(const hyperslab& part, std::byte* packed) = 0;
  /// Frees caches.
  virtual void rest() {}

  /// Throws run_error if a file that holds values of this part has changed.
  void require_unchanged(const hyperslab& part) const;
  /// Throws input_error.
  [[noreturn]] void refuse(std::string_view why) const;

  /// Such as "the dataset 'u' of in.h5".
  std::string title;
  /// As stored: the last varies fastest.
  shape extents;
  index_order order = index_order::as_stored;
  item_layout item;
  std::optional<packing> packed;
  /// Whether it is compressed as one stream, so that going back means starting again.
  bool is_sequential = false;
  /// False where `extents` are only a file's size, which must not set a parameter.
  bool gives_extents = true;
  /// What to add to a message about its shape.
  std::string shape_hint;

  std::shared_ptr<const input_file> origin;
  std::vector<linked_file> linked;
};

/// A file in one of the formats. It outlives its datasets.
class input_file {
public:
  explicit input_file(stamped_file opened) : file(std::move(opened)) {}
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  virtual ~input_file() = default;

  /// Its datasets, or the first few hundred of them.
  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  [[nodiscard]] virtual bool has(const std::string& name) const;
  /// The dataset that `--input NAME=FILE` means: the one of that name, or else the only one.
  [[nodiscard]] virtual std::optional<std::string> dataset_for(const std::string& name) const;
  /// Opens a dataset that it has. Throws input_error if that cannot give such elements.
  [[nodiscard]] virtual std::unique_ptr<dataset> open(const std::string& name,
                                                      const type& element) const = 0;
  /// A sentence on why it has no such dataset, where a list of the names would not show that.
  [[nodiscard]] virtual std::string why_missing(const std::string& /*name*/) const { return ""; }

  /// The canonical path of every file that it links to, directly or not.
  [[nodiscard]] virtual std::vector<std::string> linked_files() const { return {}; }
  /// Whether a dataset's values may be in other files.
  [[nodiscard]] virtual bool only_links_to(const std::string& /*name*/) const { return false; }

  const stamped_file file;

protected:
  /// Such as "the variable 'u' of in.nc".
  [[nodiscard]] std::string title_of(std::string_view noun, std::string_view name) const;
};

/// A dataset's name means the same with a slash in front.
inline std::string without_slash(const std::string& name) {
  return name.substr(name.starts_with('/') ? 1 : 0);
}

} // namespace dcl::inputs
