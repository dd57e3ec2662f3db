// The part of the slicer that writes the integers and pointers that a `local_slice` needs.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <map>

#include "core/local_slice.hpp"

namespace dcl::lock_step {

class slice_values {
public:
  using code = slice_instruction::code;

  slice_values(std::vector<slice_instruction>& program, const llvm::DataLayout& layout)
      : program_(program), layout_(layout) {}

  /// Whether the slice can work the value out from its operands.
  static bool is_followed(const llvm::Value& value);

  /// Appends the instructions for a value whose operands are there already.
  void define(const llvm::Value& value);
  [[nodiscard]] int number_of(const llvm::Value* value) const { return numbers_.at(value); }
  [[nodiscard]] bool has(const llvm::Value* value) const { return numbers_.contains(value); }

  int add(slice_instruction made);
  int constant(std::int64_t value, int bits = 64) {
    return add({code::constant, bits, -1, -1, value});
  }
  /// `address + index * scale`
  int stepped(int address, int index, std::int64_t scale);

private:
  int computed(const llvm::Value& value);
  int operation(const llvm::Operator& made, int bits);
  int comparison(const llvm::ICmpInst& made);
  int address(const llvm::GEPOperator& made);
  int call(const llvm::CallInst& made, int bits);
  int work_item_value(const std::string& name, std::int64_t dimension);
  int part_of_argument(const llvm::Instruction& made, int bits);

  std::vector<slice_instruction>& program_;
  const llvm::DataLayout& layout_;
  std::map<const llvm::Value*, int> numbers_;
};

} // namespace dcl::lock_step
