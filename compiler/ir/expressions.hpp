// The part of the OpenCL writer that prints the values and instructions of one function as OpenCL
// C.
#pragma once

#include "compiler/ir/program_text.hpp"

namespace llvm {
class GEPOperator;
class Instruction;
class LoadInst;
class Operator;
class StoreInst;
} // namespace llvm

namespace dcl::ir {

class expression_writer {
public:
  struct variable {
    std::string text;
    /// For a pointer, its type if that is known not to point to uchar.
    bool has_own_type = false;
  };

  explicit expression_writer(program_text& program) : program_(program) {}

  /// An instruction that has no variable is written out wherever it is used.
  std::unordered_map<const llvm::Value*, variable> variables;
  /// The variables in local memory that have been used, in order.
  std::vector<const llvm::GlobalVariable*> local_memory;

  /// An expression of the type `program_text::type_of(value)`.
  std::string value(const llvm::Value* of);
  std::string negation(const llvm::Value* truth);
  /// The expression that computes it, whether or not it has a variable.
  std::string computed(const llvm::Value& instruction);
  /// The whole statement, if it is an instruction that no expression can stand for.
  std::optional<std::string> special_statement(const llvm::Instruction& instruction);

private:
  std::string operand(const llvm::Value* of) { return tight(value(of)); }
  std::string as_signed(const llvm::Value* of);
  /// Brings an integer expression of any type, or a vector of the right size, to `type`.
  std::string wrapped(llvm::Type* type, const std::string& expression);
  std::string pointer_as(const std::string& type, const llvm::Value* pointer);
  std::string arithmetic(const llvm::Operator& operation);
  std::string comparison(const llvm::Operator& operation, bool is_negated);
  std::string conversion(const llvm::Operator& operation);
  std::string address(const llvm::GEPOperator& offset);
  std::string memory(const llvm::Value* pointer, llvm::Type* of, std::uint64_t alignment,
                     bool is_volatile, bool is_read);
  std::string loaded(const llvm::LoadInst& load);
  std::string stored(const llvm::StoreInst& store);
  std::string lanes(const llvm::Operator& operation);

  std::string call(const llvm::CallInst& made);
  std::string built_in_call(const llvm::CallInst& made, const built_in_function& callee);
  std::string intrinsic(const llvm::CallInst& made);
  std::string funnel_shift(const llvm::CallInst& made, bool is_left);
  std::string block_operation(const llvm::CallInst& made);

  program_text& program_;
};

} // namespace dcl::ir
