// An address slice, made ready for the planner to follow.
#pragma once

#include <span>

#include "core/address_slice.hpp"
#include "core/geometry.hpp"

namespace dcl::slices {

using code = slice_instruction::code;

/// All of a launch that a slice can see, apart from what its buffers hold.
struct slice_launch {
  const geometry& sizes;
  /// The packed arguments, and by parameter where each lies among them.
  std::span<const std::byte> values;
  std::span<const span> places;
  /// By parameter, a made-up address for its buffer, or 0 for a null pointer.
  std::vector<int64_t> addresses;
  /// As in `slice_instruction::code`.
  int64_t real_slack = 0;
};

/// A value is *uniform* if sizes and arguments alone decide it. Those are worked out once for a
/// launch, and each of the others has a register while it is live.
class slice_program {
public:
  /// The first three registers say where a work-item lies in the launch.
  static constexpr int position_registers = 3;

  struct loop {
    /// From its header to the end of its back edge.
    span extent;
    int depth = 0;
    bool reads_buffers = false;
    bool writes_arrays = false;

    /// For a set of the loops that a path is in.
    [[nodiscard]] std::uint64_t bit() const { return std::uint64_t{1} << depth; }
  };
  /// What is known of each instruction.
  struct facts {
    bool is_uniform = false;
    /// The register of its value, or -1.
    int held_in = -1;
    /// The innermost, or -1.
    int in_loop = -1;
  };

  explicit slice_program(address_slice made);

  /// By instruction. Empty for a value that is not uniform, or is not defined, as after a division
  /// by zero.
  [[nodiscard]] std::vector<std::optional<int64_t>> uniform_values(
      const slice_launch& launch) const;
  /// Adds to `key` all that the slice takes from the arguments, such as `t % 2` and not `t`.
  void append_inputs(std::vector<int64_t>& key, const slice_launch& launch) const;
  /// What an `argument`, a `load_argument` or a `load_table` reads from.
  [[nodiscard]] std::span<const std::byte> constant_bytes(const slice_instruction& load,
                                                          const slice_launch& launch) const;
  /// Empty past the ends of that.
  [[nodiscard]] std::optional<int64_t> constant_at(const slice_instruction& load, int64_t offset,
                                                   const slice_launch& launch) const;

  /// The registers whose values may still be used at a place in the program.
  [[nodiscard]] std::vector<int> live_at(int place) const;
  /// Of the variable that counts the passes of a loop which are followed at once.
  [[nodiscard]] int pass_register(const loop& counted) const {
    return position_registers + counted.depth;
  }

  const address_slice slice;
  std::vector<facts> about;
  /// An outer loop comes before those in it.
  std::vector<loop> loops;
  /// For each private array, the register of its first slot.
  std::vector<int> array_registers;
  /// Those of all the arrays.
  span slots;
  int register_count = 0;
  /// The parameters whose buffers it takes indices from.
  std::vector<int> index_parameters;

private:
  void find_loops();
  void find_uniform_values();
  void find_lifetimes();
  void allocate_registers();

  /// By instruction, from where it is first set to just after its last use.
  std::vector<span> lifetimes_;
  /// The uniform values that depend on an argument, and that other values use.
  std::vector<int> inputs_;
  /// The parameters that are indexed with what is not uniform.
  std::vector<int> indexed_arguments_;
};

} // namespace dcl::slices
