// Which values the lanes of a vector agree on, and where they may go different ways.
#pragma once

#include <cstdint>

#include "compiler/variants/block_order.hpp"

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace dcl::variants {

/// Only the lanes that compute a value count.
struct lane_shape {
  enum class kind : std::uint8_t { unknown, stepped, varying };
  kind is = kind::unknown;
  /// From one lane to the next. Only pointers, and integers of 32 or 64 bits, have any but 0.
  std::int64_t stride = 0;
  /// If not, the stride is a guess, which the kernel tests before it relies on it.
  bool is_sure = true;

  [[nodiscard]] bool is_stepped() const { return is == kind::stepped; }
  [[nodiscard]] bool is_uniform() const { return is_stepped() && stride == 0 && is_sure; }
  friend bool operator==(const lane_shape&, const lane_shape&) = default;
};

/// Whether an instruction with a stride has it wherever its operands have theirs, and no integer
/// wraps round as it is widened. If not, its lanes must be compared.
bool keeps_stride(const llvm::Instruction& stepped, const class divergence& known);

class divergence {
public:
  struct flow {
    /// Whether lanes may take both ways out of it, or leave the loop that it heads at several
    /// times.
    bool parts = false;
    bool loop_parts = false;
    /// Whether they may come to it by several ways, or at several times.
    bool joins = false;
    /// Whether it may be run by fewer lanes than its parent.
    bool has_own_mask = false;
    /// Whether it may be run by fewer than all.
    bool is_masked = false;
  };

  /// The order outlives it.
  explicit divergence(const block_order& blocks);

  [[nodiscard]] lane_shape shape_of(const llvm::Value* value) const;
  [[nodiscard]] bool is_uniform(const llvm::Value* value) const {
    return shape_of(value).is_uniform();
  }
  /// By node.
  [[nodiscard]] const flow& at(std::size_t node) const { return flows_[node]; }

  const block_order& order;

private:
  bool update(std::size_t node);
  void follow_parting(std::size_t from, const std::vector<std::size_t>& targets);
  void part_in_loop(std::size_t header);

  std::unordered_map<const llvm::Value*, lane_shape> shapes_;
  std::vector<flow> flows_;
};

} // namespace dcl::variants
