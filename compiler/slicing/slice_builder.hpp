// A writer of a slice's instructions: a kernel's integers and pointers, and its blocks and edges.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <map>
#include <set>
#include <vector>

#include "core/slice_instruction.hpp"

namespace dcl::slicing {

/// In bits. A pointer has 64.
int width_of(const llvm::Value& value);

/// Null unless the block ends in a branch that goes two ways.
const llvm::Value* condition_of(const llvm::BasicBlock& block);

class slice_builder {
public:
  using code = slice_instruction::code;

  slice_builder(std::vector<slice_instruction>& program, const llvm::DataLayout& layout)
      : program_(program), layout_(layout) {}
  slice_builder(const slice_builder&) = delete;
  slice_builder& operator=(const slice_builder&) = delete;
  virtual ~slice_builder() = default;

  /// Whether the slice can work the value out from its operands.
  static bool is_followed(const llvm::Value& value);

  /// Appends the instructions for a value whose operands are there already.
  void define(const llvm::Value& value);
  /// The same for an argument or a constant, unless it is there already.
  void define_constant(const llvm::Value& value);
  [[nodiscard]] int number_of(const llvm::Value* value) const { return numbers_.at(value); }
  [[nodiscard]] bool has(const llvm::Value* value) const { return numbers_.contains(value); }

  int add(slice_instruction made);
  int constant(std::int64_t value, int bits = 64) {
    return add({code::constant, bits, -1, -1, value});
  }
  /// `address + index * scale`
  int stepped(int address, int index, std::int64_t scale);

  void start_block(const llvm::BasicBlock& block, std::int64_t exact_passes = 0);
  [[nodiscard]] int start_of(const llvm::BasicBlock& block) const { return starts_.at(&block); }
  /// To be taken where the instruction `condition` has this value, or always if that is -1.
  void add_jump(const llvm::BasicBlock& to, int condition, bool value);
  /// Gives those phis of `to` that are `needed` their values.
  void add_moves(const llvm::BasicBlock& from, const llvm::BasicBlock& to,
                 const std::set<const llvm::Value*>& needed);
  /// Comes last. It points jumps and moves at what was written after them.
  void link();

protected:
  /// Whether the slice has a place for the value, as for any integer or pointer.
  [[nodiscard]] virtual bool holds(const llvm::Value& value) const;
  /// For a value that it `holds`.
  virtual int computed(const llvm::Value& value);

private:
  int operation(const llvm::Operator& made, int bits);
  int comparison(const llvm::ICmpInst& made);
  int address(const llvm::GEPOperator& made);
  int call(const llvm::CallInst& made, int bits);
  int work_item_value(const std::string& name, std::int64_t dimension);
  int part_of_argument(const llvm::Instruction& made, int bits);

  std::vector<slice_instruction>& program_;
  const llvm::DataLayout& layout_;
  std::map<const llvm::Value*, int> numbers_;
  std::map<const llvm::BasicBlock*, int> starts_;
  std::vector<std::pair<int, const llvm::BasicBlock*>> targets_;
  std::vector<std::pair<int, const llvm::PHINode*>> phis_;
};

} // namespace dcl::slicing
