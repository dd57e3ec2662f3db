// Which of a function's `global` pointer parameters each of its accesses goes through.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace dcl::opencl_c {

/// Offsets in a source's text.
struct text_range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct traced_access {
  /// Counts the function's `global` pointer parameters.
  std::size_t through = 0;
  /// An lvalue that is read or written, or else a pointer to what is.
  text_range place;
  bool is_lvalue = false;
  /// For `vload4` and its like: the offset, and the elements that one step of it passes.
  text_range steps{};
  int lanes = 0;
  std::int64_t bytes = 0;
  /// Whether it may change what it touches.
  bool writes = false;
};

/// A parameter is *traced* if every access that can go through it is listed, here or in a callee,
/// and no listed access can go through anything else.
struct pointer_flow {
  /// For each `global` pointer parameter.
  std::vector<bool> is_traced;
  /// An access comes before those within it.
  std::vector<traced_access> accesses;
  /// By the offset of a call's closing parenthesis. For each traced parameter of the callee, the
  /// traced one that its argument comes from, if there is one.
  std::map<std::size_t, std::vector<std::optional<std::size_t>>> passed;
};

} // namespace dcl::opencl_c
