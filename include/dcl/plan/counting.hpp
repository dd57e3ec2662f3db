// A kernel that counts what it does, for the power model.
#pragma once

#include "dcl/plan/variants.hpp"

namespace dcl {

/// In the instructions that a GPU would need. A multiplication includes an addition fused with it.
enum class operation_class : std::uint8_t {
  integer,
  integer_product,
  float_sum,
  float_product,
  double_sum,
  double_product,
  /// Reciprocals, roots, exponentials and conversions.
  special,
  /// What else goes into a quotient or a maths function.
  function_step,
  /// Comparisons and selections.
  choice,
  /// What a driver's sequence issues for rare cases, and mostly does not carry out.
  guard,
  /// What steps a loop that a driver would unroll, and its addresses.
  stepping,
  branch,
  barrier
};
constexpr std::size_t operation_classes = 13;
/// The first so many are those whose operands are watched.
constexpr std::size_t watched_classes = 9;

struct counted_block {
  /// The first block of the innermost loop round it, or -1.
  int loop = -1;
  std::array<int, operation_classes> operations{};
};

struct counted_access {
  enum class space : std::uint8_t { private_memory, global, constant, local };
  enum class kind : std::uint8_t { load, store, atomic };

  int block = 0;
  space in = space::global;
  kind is = kind::load;
  int bytes = 0;
};

/// It stands for an equal share of its block's operations of its class.
struct watched_operation {
  int block = 0;
  operation_class of = operation_class::integer;
};

/// The text is a variant of width 1 that has DCL_COUNT_PARAMETERS after the user's. It need not
/// round as the kernel does. It relies on these macros:
///
///   DCL_COUNT_ATTRIBUTES                      come before its name.
///   dcl_count_begin(), dcl_count_end()        come first and last.
///   dcl_count_block(B)                        starts each block.
///   dcl_count_trace(S, B, low, high, bits)    follows each site. The accesses are numbered first,
///                                             and give the halves of their address, and their
///                                             data. A watched operation gives two operands.
///   dcl_count_touch(writes, address, bytes)   follows each access to global memory.
struct counting_kernel {
  /// Why there is no text, or "".
  std::string obstacle;
  std::string text{};
  std::vector<counted_block> blocks{};
  std::vector<counted_access> accesses{};
  std::vector<watched_operation> watched{};
  /// The parameters whose values, or whose buffers' values, bear on its accesses or its loops.
  std::vector<int> steering{};
};

} // namespace dcl
