// The contract for kernels that reach buffers whose gaps have been closed up, or "folded".
//
// Built with `fold_options`, a source gives kernels that take one `ulong4` for each `global`
// pointer, between the shifts and the launch. A pointer keeps the value that it would have if the
// buffer had its gaps, and each access through it is moved to where the element lies.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace dcl {

/// A bit for each of a kernel's `global` pointers, in order.
using pointer_set = std::uint64_t;
constexpr std::size_t most_folded_pointers = 64;

/// An access is moved as a whole, by where it starts, and may be this many bytes long.
constexpr std::int64_t widest_folded_access = 128;

/// Memory holds evenly spaced bands of a buffer, each nearer to the last by `gap` bytes. A band
/// is found by a division that need only be roughly right, as no access falls in a gap.
struct fold {
  std::uint32_t dropped_bits = 0;
  /// In 2^-32 of a period.
  std::uint32_t rate = 0;
  std::uint32_t phase = 0;
  std::int64_t gap = 0;
  /// Any access beyond this place is moved to it, so that a stray load does no harm.
  std::int64_t last_offset = INT64_MAX;

  /// Offsets count the buffer's bytes, from the one at the start of the memory.
  [[nodiscard]] std::int64_t band_of(std::int64_t offset) const {
    return static_cast<std::int64_t>(
        (std::uint64_t{static_cast<std::uint32_t>(offset >> dropped_bits)} * rate + phase) >> 32);
  }
  [[nodiscard]] std::int64_t stored_offset_of(std::int64_t offset) const {
    return offset - band_of(offset) * gap;
  }
  /// Whether places need more than 32 bits.
  [[nodiscard]] bool is_wide() const { return last_offset > INT32_MAX; }
  [[nodiscard]] std::array<std::uint64_t, 4> argument() const {
    return {std::uint64_t{phase}, std::uint64_t{dropped_bits} << 32 | rate,
            static_cast<std::uint64_t>(gap), static_cast<std::uint64_t>(last_offset)};
  }
};

constexpr const char* folded_macro = "DCL_FOLDED_POINTERS";

/// Which pointers are to folded buffers is fixed in the build, so that the others cost nothing.
std::string fold_options(pointer_set folded, bool any_is_wide);

/// OpenCL C that defines these, each after `prefix`:
///
/// - `fold`, a type, and `no_fold()`, its value for a buffer that has its gaps;
/// - `fold_of(memory, argument, n)`, that of a kernel's pointer number n, before it is rebased;
/// - `at(fold, pointer)`, where the target of a rebased pointer lies.
std::string fold_functions(const std::string& prefix);

/// A line for a source's text, which says through which pointers a kernel's accesses are all moved.
std::string foldable_note(std::string_view kernel, pointer_set foldable);
/// Those that every such note allows, or none if the text has no note.
pointer_set foldable_pointers(std::string_view text, std::string_view kernel);

} // namespace dcl
