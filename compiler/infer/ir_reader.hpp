// The state that the read_*.cpp files share, as they turn a flat kernel into a summary.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/infer/summary.hpp"

namespace dcl::infer {

/// The function's name without its mangling, or "".
std::string callee_name(const llvm::Value& call);

/// A loop whose compare-and-swap only combines a real into memory.
struct reducing_loop {
  /// Those that feed it.
  std::vector<llvm::Value*> loads;
  reduction combined = reduction::add;
  scalar operand = scalar::f32;
};
std::optional<reducing_loop> as_reducing_loop(llvm::CallInst& swap, const llvm::LoopInfo& loops);

class ir_reader {
public:
  ir_reader(llvm::Function& function, launches& kernel, bool follows_uses);
  kernel_summary read();

private:
  /// An integer or a pointer, up to a multiple of 2 to its width. One of 1 bit is a condition.
  struct number {
    poly bits;
    /// Whether `bits` is its very value, read with a sign.
    bool is_exact = false;
  };

  /// An access, with the parameters that it may go through.
  struct found_access {
    accesses::memory_access plain;
    std::vector<std::size_t> parameters;
  };

  struct loop_variable {
    llvm::PHINode* phi;
    unsigned lane;
    const atom* value;
  };

  // read_values.cpp. A scalar is the same in every lane.
  number value_of(llvm::Value* value, unsigned lane = 0);
  poly signed_value(llvm::Value* value, unsigned lane = 0);
  poly unsigned_value(llvm::Value* value, unsigned lane = 0);
  poly view(llvm::Value* value, unsigned lane, bool is_signed);
  number unknown(llvm::Value* value);
  std::optional<number> compute(llvm::Value* value, unsigned lane);
  std::optional<number> leaf_value(llvm::Value* value, unsigned lane);
  std::optional<number> arithmetic(llvm::Operator& operation, unsigned lane);
  std::optional<number> logic(llvm::Operator& operation, unsigned lane);
  poly comparison(llvm::ICmpInst& compare, unsigned lane);
  poly stepped_address(llvm::GEPOperator& step);
  std::optional<number> call_value(llvm::CallInst& call, unsigned lane);
  std::optional<number> argument_at(std::size_t parameter, wide offset, int bits);
  std::optional<number> loaded_value(llvm::LoadInst& load, unsigned lane);
  std::optional<number> table_entry(llvm::Value* table, const poly& offset, int bits);
  poly address_of(llvm::Value* object);
  [[nodiscard]] int bits_of(const llvm::Value* value) const;

  // read_flow.cpp
  void read_blocks();
  poly edge_condition(llvm::BasicBlock* from, llvm::BasicBlock* to);
  /// What must hold to come from `top`, which dominates it, to `block` within one pass.
  std::vector<poly> path(llvm::BasicBlock* top, llvm::BasicBlock* block);
  [[nodiscard]] bool always_follows(llvm::BasicBlock* first, llvm::BasicBlock* second) const;
  std::optional<number> phi_value(llvm::PHINode& phi, unsigned lane);
  [[nodiscard]] int loop_of(const llvm::Value* value) const;
  void close_loops();

  // read_uses.cpp
  poly passes_on(const llvm::Use& use);
  std::vector<access::use> uses_of(llvm::Instruction& load);
  poly is_old_value(llvm::Value* stored, const poly& address, int depth = 0);

  // read_accesses.cpp
  void find_accesses();
  [[nodiscard]] std::vector<std::size_t> parameters_under(llvm::Value* pointer) const;
  void add_access(const found_access& found);

  llvm::Function& function_;
  launches& kernel_;
  bool follows_uses_;
  kernel_summary summary_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loop_info_;
  /// Otherwise no loop and no branch is followed.
  bool is_reducible_ = true;
  int depth_ = 0;

  std::map<std::pair<llvm::Value*, unsigned>, number> values_;
  std::map<llvm::Value*, poly> addresses_;
  /// What must hold to come to a block from its immediate dominator.
  std::map<llvm::BasicBlock*, poly> entries_;
  std::map<const llvm::Loop*, int> loop_numbers_;
  std::vector<loop_variable> loop_variables_;
  std::vector<found_access> found_;
  /// For each private object, the instructions that may write it.
  std::map<llvm::Value*, std::vector<llvm::Instruction*>> private_writes_;
  bool has_stray_private_write_ = false;
  /// By `buffer_facts::alias`.
  std::set<std::size_t> changed_;
  std::vector<llvm::Value*> uniform_values_;
  /// By their loads and their atomics.
  std::map<const llvm::Value*, reducing_loop> reducing_loops_;
};

} // namespace dcl::infer
