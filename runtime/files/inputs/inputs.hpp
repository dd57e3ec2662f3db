// The files that `load` reads. Each is held to the version that the job saw first.
#pragma once

#include <map>

#include "runtime/files/inputs/fitting.hpp"
#include "runtime/files/inputs/input_options.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::inputs {

class inputs {
public:
  /// Throws input_error if an option is wrong, or a file cannot be read.
  explicit inputs(const input_options& options);

  /// The NAME, or "", and the FILE of each option: those with names first, sorted by name.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> named_paths() const;
  /// The inputs, and every file that they link to.
  [[nodiscard]] std::vector<std::string> all_paths() const;
  /// Each option and NAME, of those given as NAME=..., that none of these loads reads.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> names_not_among(
      const std::vector<load_description>& loads) const;
  /// Whether MATLAB's indices are kept where either order fits: by dataset, and under "" for the
  /// rest.
  [[nodiscard]] const std::map<std::string, bool>& matlab_orders() const { return keeps_indices_; }
  /// Throws run_error if a path no longer leads to the file that was opened. If every rank has made
  /// its `inputs` before any calls this, they all have the same files.
  void require_unchanged() const;

  struct extent_answer {
    std::optional<int64_t> extent{};
    /// Why a dataset that is there gives none.
    std::string doubt{};
    /// Whether it would, if the user chose an order.
    bool needs_choice = false;
  };
  /// The extent that a load's dataset gives a dimension of its buffer, of which `known` has those
  /// that are settled.
  [[nodiscard]] extent_answer extent_for(const load_description& load, const shape& known,
                                         std::size_t dimension) const;
  /// Throws what `open` would, as far as that can be told with no values of indices.
  void check(const load_description& load, const shape& extents) const;
  /// Throws input_error if the dataset is missing, or does not suit the buffer.
  [[nodiscard]] std::shared_ptr<regions::value_source> open(const load_request& load) const;
  /// A load's dataset if an input only links to it, and otherwise null.
  [[nodiscard]] std::shared_ptr<dataset> linked_dataset(const load_description& load) const;

private:
  struct given_file {
    /// Empty if the file names its own datasets.
    std::string name;
    std::string path;
    bool is_raw = false;
    std::optional<file_stamp> stamp{};
    mutable std::weak_ptr<const input_file> opened{};
  };
  struct located {
    std::shared_ptr<const input_file> file;
    std::string name;
  };

  void add(const std::string& option, const std::vector<std::string>& raw);
  void add_matlab_order(const std::string& option);
  [[nodiscard]] static std::shared_ptr<const input_file> opened(const given_file& given);
  /// Its file is null if no input has the dataset.
  [[nodiscard]] located locate(const std::string& name) const;
  /// Null if no input has it.
  [[nodiscard]] std::shared_ptr<dataset> find(const std::string& name, const type& element) const;
  [[nodiscard]] std::shared_ptr<dataset> require(const load_request& load) const;
  /// The message for a dataset that no input has.
  [[nodiscard]] std::string absence_of(const std::string& name) const;
  /// `ways_to_fit`, less one that the user has ruled out.
  [[nodiscard]] std::vector<dataset_fit> chosen_fits(const dataset& values,
                                                     const load_request& load) const;
  [[nodiscard]] dataset_fit only_fit(const dataset& values, const load_request& load) const;

  std::vector<given_file> files_;
  /// The first few files stay open, so that a table is surveyed once. A job may name more files
  /// than a process can hold.
  std::vector<std::shared_ptr<const input_file>> kept_open_;
  std::map<std::string, std::optional<file_stamp>> linked_;
  std::map<std::string, bool> keeps_indices_;
  /// By name and type, the datasets that slices were last taken of.
  mutable std::map<std::pair<std::string, std::string>, std::shared_ptr<dataset>> sliced_;
};

} // namespace dcl::inputs
