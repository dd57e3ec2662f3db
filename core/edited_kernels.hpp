// The part of a source's contract that goes beyond `source_description`.
#pragma once

#include <cctype>
#include <string_view>

#include "dcl/plan/description.hpp"

namespace dcl {

/// Built with this macro defined, a source may give the user's kernels with no edits and no hidden
/// parameters. The edits cost some kernels a tenth of their speed on a GPU, and a job with one
/// device need not pay that.
constexpr const char* uncut_macro = "DCL_UNCUT_KERNELS";

inline source_description without_edits(source_description source) {
  source.options += std::string(" -D") + uncut_macro;
  return source;
}

/// A kernel's description says which of these its source has. Each keeps the result that a GPU
/// gives.
enum class barrier_form : std::uint8_t {
  as_written,
  /// Work-items leave for one barrier that they all share, since PoCL miscompiles the kernel's own.
  by_turns,
  /// The lanes of a warp also wait for one another between their accesses to local memory.
  in_lock_step
};

/// Built with this macro defined, a source gives only that form of the kernel with that name.
inline std::string form_macro(barrier_form form, const std::string& name_in_text) {
  return (form == barrier_form::by_turns ? "DCL_BY_TURNS_" : "DCL_IN_LOCK_STEP_") + name_in_text;
}

/// The local array through which such forms, and translated warp operations, take turns.
constexpr const char* board_name = "dcl_board";

/// The bytes by which a pointer is moved back are a multiple of this.
constexpr std::int64_t shift_alignment = 128;

/// The bytes that a pointer's shift counts in. Whole elements are best: after arithmetic in bytes,
/// NVIDIA's compiler no longer turns a loop's indices into increments.
inline std::int64_t shift_unit(const type& pointed_to) {
  const auto bytes = static_cast<std::int64_t>(pointed_to.bytes);
  return bytes > 0 && shift_alignment % bytes == 0 ? bytes : 1;
}

/// Whether a source's text has been translated from CUDA or PTX.
inline bool is_cuda(std::string_view source_name) {
  return source_name.ends_with(".cu") || source_name.ends_with(".ptx");
}

/// A translated kernel's name in the text. Its own may be no identifier, or one that OpenCL has.
inline std::string translated_name(std::string_view kernel) {
  constexpr std::size_t most_kept = 48;
  std::string name = "cuda_";
  for (const unsigned char c : kernel.substr(0, most_kept))
    name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
  if (name.ends_with(kernel)) return name;
  std::uint64_t hash = 0;
  for (const unsigned char c : kernel) hash = hash * 1000003 + c;
  return name + "_" + std::to_string(hash);
}

inline std::string name_in_text(const source_description& source,
                                const kernel_description& kernel) {
  return is_cuda(source.name) ? translated_name(kernel.name) : kernel.name;
}

} // namespace dcl
