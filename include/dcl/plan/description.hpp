// What a program knows about its job before it runs anything.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dcl/plan/types.hpp"

namespace dcl {

/// A place in the spec. Lines and columns count from 1, and columns count characters.
struct spec_location {
  int line = 0;
  int column = 0;
};

struct parameter_description {
  std::string name;
  scalar type = scalar::i32;
  /// The default as the spec writes it, or empty.
  std::string default_text;
  /// The value that went into a source's build options. The program refuses any other.
  std::optional<number> fixed;
  /// If it is used only in the upper bound of a top-level `for`, that loop's number. Otherwise 0.
  int bounded_loop = 0;
};

/// One index of a dataset's slice: a number, a range, or `*`.
enum class index_kind : std::uint8_t { single, range, whole };

/// A `load` whose dataset has the same name in every run.
struct load_description {
  spec_location where;
  std::string dataset;
  std::string buffer;
  /// For each dimension of the buffer, the parameter that alone is its extent, or "".
  std::vector<std::string> extents;
  /// For each dimension of the buffer, its extent if all runs have the same, or -1.
  std::vector<std::int64_t> constant_extents;
  /// Empty if it takes the whole dataset.
  std::vector<index_kind> indices;
  type element;
  /// Whether every run reaches it, so that its dataset can be checked before the run.
  bool unconditional = true;
};

/// One OpenCL program, preprocessed, with only the edits that cutting a launch needs.
///
/// Each kernel takes its own parameters; then one `long` for each `global` pointer, in order; then
/// one `ulong16`. A `long` is how far, in `shift_unit`s, the start of the whole buffer lies
/// before the pointer that is passed, and the kernel subtracts it. The `ulong16` describes the
/// launch in five triples, at the lanes that `launch_lane` names. A part is enqueued with no global
/// offset, and the kernel's work-item functions give the values of the whole launch.
struct source_description {
  std::string name;
  std::string text;
  /// For the driver. The preprocessor's options have been applied, and are not among them.
  std::string options;
  /// The extensions that the text relies on, which each device must have.
  std::vector<std::string> extensions;
  /// The user's files that it came from, each with the CRC-32 of its text, less any byte-order mark
  /// and carriage returns. Unlike `text`, these are the same for every version of dcl.
  std::vector<std::pair<std::string, std::uint32_t>> files{};
  /// The version that core/guarded_kernels.hpp describes. Empty if none of its kernels is guarded.
  std::string guarded_text{};
};

namespace launch_lane {
constexpr int first_item = 0;  ///< The global id of the part's first work-item.
constexpr int first_group = 3; ///< The group id of the part's first work-group.
constexpr int global_size = 6;
constexpr int group_count = 9;
constexpr int global_offset = 12;
} // namespace launch_lane

enum class passing : std::uint8_t { value, global_pointer, constant_pointer, local_pointer };

/// All but the first are inferred: for a pointer with no clause, for one whose clauses are not
/// proved, and for one whose clauses would need a guard that it cannot have.
enum class clause_origin : std::uint8_t { written, inferred, replaced, unguardable };

/// What makes a pointer's clauses safe to rely on. Written ones with no guard have been proved to
/// hold all that the kernel touches.
struct clause_standing {
  clause_origin origin = clause_origin::written;
  /// Whether the kernel tests each load, or each store, against the clauses as it runs.
  bool guards_reads = false;
  bool guards_writes = false;
  /// Each store sets whole aligned runs of this many bytes. 0 stands for whole elements.
  std::uint32_t store_bytes = 0;
  /// The type that its atomics take the buffer's scalars for, where that differs and matters.
  std::optional<scalar> reduced_as{};

  [[nodiscard]] bool is_inferred() const { return origin != clause_origin::written; }
  [[nodiscard]] bool is_guarded() const { return guards_reads || guards_writes; }
};

struct kernel_parameter {
  std::string name;
  passing passed = passing::value;
  /// The value's type, or the type pointed to.
  type of;
  /// Whether the source shows that the kernel cannot write through this pointer.
  bool read_only = false;
  clause_standing clauses{};
};

/// A CUDA kernel as its own PTX, for a device that can run that. core/native_kernels.hpp gives the
/// contract.
struct native_kernel {
  std::string entry;
  /// A module for a whole launch, with no hidden parameters, and the template of one for a part.
  /// Both are empty if there is an `obstacle`.
  std::string whole_text{};
  std::string part_text{};
  /// A bit for each `global` pointer whose accesses `part_text` can fold and guard.
  std::uint64_t traced = 0;
  /// Why only the translation can run, or "".
  std::string obstacle{};
  /// The first instruction that has no translation, as in "'mma.sync' at k.cu:7", or "". With one,
  /// the source's text only shows the kernel's addresses, and must never run.
  std::string untranslated{};
};

struct instrumented_kernel;
struct kernel_variants;

struct kernel_description {
  std::string name;
  /// An index into `job_description::sources`.
  std::size_t source = 0;
  std::vector<kernel_parameter> parameters;
  /// From `reqd_work_group_size`.
  std::optional<std::array<std::int64_t, 3>> required_local_size;
  /// A rough count of the operations in one work-item, helper functions included. Empty where a
  /// loop's length is not known. It tells which launches are too small to be worth cutting.
  std::optional<std::int64_t> operations;
  /// Whether two workers may both run a group: it prints nothing, and has no atomics, whose order
  /// could differ between them.
  bool is_repeatable = false;
  /// Why inferred clauses are wide, or "". Empty if it has a written meta-function, and none are.
  std::optional<std::string> inference{};
  /// Only in the plan of `dcl verify`.
  std::shared_ptr<const instrumented_kernel> instrumented{};
  /// Null in the plan of `dcl verify`, and for a kernel that dcl writes.
  std::shared_ptr<const kernel_variants> variants{};
  /// Whether its source has a form for PoCL, which cannot be trusted with its barriers as written.
  bool takes_turns = false;
  /// These three are archives of the types with their names, or empty. The first is there if the
  /// source has a form that keeps warps in lock step.
  std::string local_slice{};
  std::string sure_accesses{};
  std::string pointer_slices{};
  /// Null unless its source is CUDA or PTX.
  std::shared_ptr<const native_kernel> native{};

  [[nodiscard]] bool is_native_only() const { return native && !native->untranslated.empty(); }
};

struct job_description {
  /// These are out of line, for the sake of a plan's compile time.
  job_description();
  job_description(const job_description&);
  job_description(job_description&&) noexcept;
  job_description& operator=(const job_description&);
  job_description& operator=(job_description&&) noexcept;
  ~job_description();

  /// The spec's path as the user gave it, and its text, for error messages.
  std::string spec_path;
  std::string spec_text;
  std::vector<parameter_description> parameters;
  std::vector<load_description> loads;
  std::vector<source_description> sources;
  std::vector<kernel_description> kernels;
  /// Whether the spec has a `store` or an `append`.
  bool has_output = false;
};

} // namespace dcl
