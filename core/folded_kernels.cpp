#include "core/folded_kernels.hpp"

#include <fmt/format.h>

#include <charconv>
#include <optional>

namespace dcl {
namespace {

std::string start_of_note(std::string_view kernel) {
  return fmt::format("\n// dcl can fold {}: ", kernel);
}

} // namespace

std::string fold_options(pointer_set folded, bool any_is_wide) {
  return fmt::format(" -D{}={}UL -DDCL_FOLDED_PLACE={}", folded_macro, folded,
                     any_is_wide ? "ulong" : "uint");
}

std::string fold_functions(const std::string& prefix) {
  return fmt::format(R"(
typedef struct {{ __global char* memory; ulong phase, step, gap, last; int is_on; }} {0}fold;
static inline {0}fold {0}fold_of(const volatile __global void* memory, ulong4 by, int n) {{
  const {0}fold made = {{(__global char*)memory, by.s0, by.s1, by.s2, by.s3, (int)({1} >> n & 1)}};
  return made;
}}
static inline {0}fold {0}no_fold(void) {{
  const {0}fold made = {{0, 0, 0, 0, 0, 0}};
  return made;
}}
static inline __global char* {0}place({0}fold by, const volatile __global void* pointer) {{
  if (!by.is_on) return (__global char*)pointer;
  const ulong offset = (__global char*)pointer - by.memory;
  const uint band = ((ulong)(uint)(offset >> (uint)(by.step >> 32)) * (uint)by.step + by.phase) >> 32;
  const DCL_FOLDED_PLACE place = (DCL_FOLDED_PLACE)offset - band * (DCL_FOLDED_PLACE)by.gap;
  return by.memory + (place < (DCL_FOLDED_PLACE)by.last ? place : (DCL_FOLDED_PLACE)by.last);
}}
#define {0}at(by, pointer) ((__typeof__((pointer) + 0)){0}place(by, pointer))
)",
                     prefix, folded_macro);
}

std::string foldable_note(std::string_view kernel, pointer_set foldable) {
  return fmt::format("{}{}\n", start_of_note(kernel), foldable);
}

pointer_set foldable_pointers(std::string_view text, std::string_view kernel) {
  const std::string start = start_of_note(kernel);
  std::optional<pointer_set> allowed;
  for (std::size_t at = text.find(start); at != std::string_view::npos;
       at = text.find(start, at + 1)) {
    pointer_set noted = 0;
    std::from_chars(text.data() + at + start.size(), text.data() + text.size(), noted);
    allowed = allowed.value_or(noted) & noted;
  }
  return allowed.value_or(0);
}

} // namespace dcl
