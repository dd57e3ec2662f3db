// MAT-files from before -v7.3, which include MATLAB's default, read through matio.
#include <fmt/format.h>
#include <matio.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/linear_dataset.hpp"
#include "runtime/files/inputs/mat_elements.hpp"
#include "runtime/files/inputs/optional_library.hpp"

namespace dcl::inputs {
namespace {

struct matio_library : optional_library {
  DCL_FROM_LIBRARY(Mat_Close);
  DCL_FROM_LIBRARY(Mat_GetVersion);
  DCL_FROM_LIBRARY(Mat_LogInitFunc);
  DCL_FROM_LIBRARY(Mat_Open);
  DCL_FROM_LIBRARY(Mat_VarFree);
  DCL_FROM_LIBRARY(Mat_VarGetNumberOfFields);
  DCL_FROM_LIBRARY(Mat_VarGetStructFieldByIndex);
  DCL_FROM_LIBRARY(Mat_VarGetStructFieldnames);
  DCL_FROM_LIBRARY(Mat_VarReadDataAll);
  DCL_FROM_LIBRARY(Mat_VarReadDataLinear);
  DCL_FROM_LIBRARY(Mat_VarReadInfo);
  DCL_FROM_LIBRARY(Mat_VarReadNextInfo);
};

using mat_variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// matio tells of some faults only in its log.
std::string matio_complaint;

void note_complaint(int level, const char* message) {
  if (level <= (MATIO_LOG_LEVEL_CRITICAL)) matio_complaint = message;
}

std::optional<scalar> scalar_of_class(matio_classes kind) {
  switch (kind) {
    case MAT_C_INT8: return scalar::i8;
    case MAT_C_UINT8: return scalar::u8;
    case MAT_C_INT16: return scalar::i16;
    case MAT_C_UINT16: return scalar::u16;
    case MAT_C_INT32: return scalar::i32;
    case MAT_C_UINT32: return scalar::u32;
    case MAT_C_INT64: return scalar::i64;
    case MAT_C_UINT64: return scalar::u64;
    case MAT_C_SINGLE: return scalar::f32;
    case MAT_C_DOUBLE: return scalar::f64;
    default: return std::nullopt;
  }
}

const char* why_not_numbers(matio_classes kind) {
  switch (kind) {
    case MAT_C_CHAR: return "it holds text, and not numbers";
    case MAT_C_SPARSE: return "it is a sparse matrix. Save full(A), or the vectors of find(A)";
    case MAT_C_CELL: return "it is a cell array. Save its arrays as variables";
    case MAT_C_STRUCT: return "it is an array of structs. Save its fields as variables";
    case MAT_C_EMPTY: return "it is an empty MATLAB array, which stands in for a value";
    default: return "it is a MATLAB object or function, and not numbers";
  }
}

/// A variable, or a field of a single struct, as the file's index lists it.
struct mat_entry {
  std::string variable;
  /// The index of the field at each level of structs.
  std::vector<std::size_t> fields;
  /// Empty in version 4.
  std::optional<mat_element> element;
  matio_classes kind = MAT_C_EMPTY;
  bool is_complex = false;
  /// As stored.
  shape extents{};
};

class mat_array final : public linear_dataset {
public:
  mat_array(const matio_library& matio, mat_t* mat, const stamped_file& file,
            const mat_entry& entry, std::string name, const type& element)
      : matio_(matio),
        mat_(mat),
        file_(file),
        entry_(entry),
        variable_(nullptr, matio.Mat_VarFree) {
    title = std::move(name);
    extents = entry.extents;
    order = index_order::matlab;
    is_sequential = !entry.element || entry.element->is_compressed;
    const std::optional<scalar> stored = scalar_of_class(entry.kind);
    if (!stored) refuse(why_not_numbers(entry.kind));
    double count = 1;
    for (const int64_t extent : extents) count *= static_cast<double>(extent);
    if (count == 0) refuse(why_not_numbers(MAT_C_EMPTY));
    // The format counts a variable's bytes in 32 bits, and matio its entries in an int.
    if (count > INT32_MAX || (!is_sequential && count > static_cast<double>(entry.element->bytes)))
      refuse("it is damaged: its shape is larger than its data");
    io::hdf5_handle part = io::hdf5_type(*stored);
    convert_from(entry.is_complex ? complex_type(part) : std::move(part), element);
  }

  void rest() override { variable_.reset(); }

private:
  void check(bool has_worked) {
    if (has_worked && matio_complaint.empty()) return;
    variable_.reset();
    refuse(matio_complaint.empty() ? "it is damaged or cut short"
                                   : fmt::format("it is damaged ({})", matio_complaint));
  }

  /// Of a compressed variable, matio would inflate everything before each part again. So that is
  /// read whole.
  void find_array() {
    if (entry_.element && entry_.element->is_compressed && !is_intact(file_, *entry_.element))
      refuse("it is damaged: its compressed data does not match its checksum");
    variable_.reset(matio_.Mat_VarReadInfo(mat_, entry_.variable.c_str()));
    matio_complaint.clear();
    array_ = variable_.get();
    for (const std::size_t field : entry_.fields)
      array_ = array_ != nullptr ? matio_.Mat_VarGetStructFieldByIndex(array_, field, 0) : nullptr;
    check(array_ != nullptr);
    if (is_sequential)
      check(matio_.Mat_VarReadDataAll(mat_, array_) == 0 && array_->data != nullptr);
  }

  void read_items(int64_t first, std::span<std::byte> to) override {
    if (!variable_) find_array();
    matio_complaint.clear();
    const std::size_t count = to.size() / stored_bytes();
    const std::size_t each = stored_bytes() / (entry_.is_complex ? 2 : 1);
    const auto read_part = [&](void* target) {
      check(matio_.Mat_VarReadDataLinear(mat_, array_, target, static_cast<int>(first), 1,
                                         static_cast<int>(count)) == 0);
    };
    const auto at = [&](void* values, std::size_t i) {
      return static_cast<const std::byte*>(values) + (i + (is_sequential ? first : 0)) * each;
    };
    if (!entry_.is_complex && !is_sequential) return read_part(to.data());
    if (!entry_.is_complex) {
      std::memcpy(to.data(), at(array_->data, 0), to.size());
      return;
    }
    // MATLAB keeps all the real parts before the imaginary ones.
    std::vector<std::byte> passing(is_sequential ? 0 : to.size());
    mat_complex_split_t parts{passing.data(), passing.data() + passing.size() / 2};
    if (is_sequential) {
      parts = *static_cast<mat_complex_split_t*>(array_->data);
    } else {
      read_part(&parts);
    }
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&to[2 * i * each], at(parts.Re, i), each);
      std::memcpy(&to[(2 * i + 1) * each], at(parts.Im, i), each);
    }
  }

  const matio_library& matio_;
  mat_t* mat_;
  const stamped_file& file_;
  const mat_entry& entry_;
  mat_variable variable_;
  /// `variable_`, or a field of it.
  matvar_t* array_ = nullptr;
};

class mat_file final : public input_file {
public:
  explicit mat_file(stamped_file opened)
      : input_file(std::move(opened)),
        matio_{{DCL_MATIO_LIBRARY, file}},
        mat_(nullptr, matio_.Mat_Close) {
    // The text is const only in later versions of matio.
    matio_.Mat_LogInitFunc("dcl", [](int level, auto* text) { note_complaint(level, text); });
    mat_.reset(matio_.Mat_Open(file.descriptor_path().c_str(), MAT_ACC_RDONLY));
    if (!mat_) file.refuse("it is not a MAT-file, or its start is damaged");
    const bool is_version_4 = matio_.Mat_GetVersion(mat_.get()) == MAT_FT_MAT4;
    const auto elements = is_version_4 ? std::vector<mat_element>() : mat_elements_of(file);
    for (std::size_t i = 0; is_version_4 || i < elements.size(); ++i) {
      const mat_variable next(matio_.Mat_VarReadNextInfo(mat_.get()), matio_.Mat_VarFree);
      if (!next && is_version_4) break;
      if (!next) file.refuse("it is a MAT-file, but is damaged");
      if (next->name == nullptr || next->dims == nullptr ||
          static_cast<unsigned char>(*next->name) <= ' ') {
        has_nameless_ = true;
        continue;
      }
      add(next->name, next.get(),
          {next->name, {}, is_version_4 ? std::nullopt : std::optional(elements[i])});
    }
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& [name, entry] : entries_) all.push_back(name);
    return all;
  }

  [[nodiscard]] bool has(const std::string& name) const override { return entries_.contains(name); }

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& name,
                                              const type& element) const override {
    if (entries_.count(name) > 1) file.refuse(fmt::format("it has the variable '{}' twice", name));
    return std::make_unique<mat_array>(matio_, mat_.get(), file, entries_.find(name)->second,
                                       title_of("variable", name), element);
  }

  [[nodiscard]] std::string why_missing(const std::string& name) const override {
    if (const auto field = entries_.lower_bound(name + "/");
        field != entries_.end() && field->first.starts_with(name + "/")) {
      return fmt::format("In {}, it is a struct. Load a field, such as \"{}\".", file.path(),
                         field->first);
    }
    if (!has_nameless_) return "";
    return fmt::format(
        "{} has a variable that matio cannot read: an object, such as a table, or one with an "
        "irregular header. Save it from MATLAB as a plain array.",
        file.path());
  }

private:
  /// A single struct's fields are named as in -v7.3, where it is a group.
  void add(const std::string& name, matvar_t* variable, mat_entry entry) {
    if (variable != nullptr && variable->dims != nullptr) {
      entry.kind = variable->class_type;
      entry.is_complex = variable->isComplex != 0;
      entry.extents.assign(variable->dims, variable->dims + variable->rank);
      std::ranges::reverse(entry.extents);
    }
    const bool is_single_struct = entry.kind == MAT_C_STRUCT &&
                                  std::ranges::count(entry.extents, 1) == std::ssize(entry.extents);
    const unsigned fields = is_single_struct ? matio_.Mat_VarGetNumberOfFields(variable) : 0;
    if (fields == 0) entries_.emplace(name, entry);
    for (unsigned i = 0; i < fields; ++i) {
      mat_entry field{entry.variable, entry.fields, entry.element};
      field.fields.push_back(i);
      add(fmt::format("{}/{}", name, matio_.Mat_VarGetStructFieldnames(variable)[i]),
          matio_.Mat_VarGetStructFieldByIndex(variable, i, 0), std::move(field));
    }
  }

  matio_library matio_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> mat_;
  std::multimap<std::string, mat_entry> entries_;
  bool has_nameless_ = false;
};

} // namespace

std::unique_ptr<input_file> open_mat(stamped_file file) {
  return std::make_unique<mat_file>(std::move(file));
}

} // namespace dcl::inputs
