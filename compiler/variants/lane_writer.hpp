// The vectoriser's core, which writes a scalar kernel's instructions for a vector of work-items.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>

#include "compiler/variants/divergence.hpp"
#include "compiler/variants/lane_library.hpp"

namespace dcl::variants {

/// A vector across the lanes for each component of a value. A pointer's is of integers.
using components = llvm::SmallVector<llvm::Value*, 4>;

/// All that stands for one scalar value. What is never used is dropped afterwards.
struct lane_value {
  /// If it has a stride: the first lane's value, even where that lane is idle, and whether the
  /// stride is right. A uniform value has nothing else.
  llvm::Value* first = nullptr;
  llvm::Value* is_right = nullptr;
  components wide{};
};

class lane_writer {
public:
  lane_writer(llvm::IRBuilder<>& at, const divergence& known, lane_library& library, int width)
      : at_(at), known_(known), library_(library), width_(width) {}

  /// For neither a phi nor a terminator. Some lane of `mask` is set. `is_masked` says that others
  /// may be idle for more reason than a ragged group. Throws input_error.
  void write(llvm::Instruction& scalar, llvm::Value* mask, bool is_masked);

  void define(const llvm::Value* scalar, lane_value value) { values_[scalar] = std::move(value); }
  /// Its `wide` is empty if it is uniform.
  lane_value value_of(llvm::Value* scalar);
  components wide(llvm::Value* scalar);
  /// Of one component.
  [[nodiscard]] llvm::Type* wide_type(llvm::Type* scalar) const;
  static unsigned components_in(const llvm::Type* scalar);

  llvm::Value* any(llvm::Value* mask);
  llvm::AllocaInst* variable(llvm::Type* of);

private:
  /// `scalar`, with the first lane of each operand.
  llvm::Instruction* for_first_lane(llvm::Instruction& scalar);
  /// Each lane's number times the stride.
  llvm::Constant* steps(llvm::Type* integer, std::int64_t stride) const;
  void find_first_lane(llvm::Instruction& scalar, lane_value& made);
  components computed(llvm::Instruction& scalar);
  llvm::Value* component(llvm::Instruction& scalar, llvm::ArrayRef<llvm::Value*> operands);
  components rearranged(llvm::Instruction& scalar);
  llvm::Value* address(llvm::GetElementPtrInst& offset);

  components accessed(llvm::Instruction& scalar);
  components lane_by_lane(llvm::Instruction& scalar);

  components called(llvm::CallInst& scalar);
  components on_vectors(llvm::CallInst& scalar);
  components selected(llvm::CallInst& scalar);
  llvm::Value* sum_of_products(llvm::CallInst& scalar);
  /// `test` names a function of the library's, which the driver folds to a constant.
  components if_allowed(const std::string& test, const std::function<components()>& quick,
                        llvm::CallInst& otherwise);

  llvm::IRBuilder<>& at_;
  const divergence& known_;
  lane_library& library_;
  int width_;
  std::unordered_map<const llvm::Value*, lane_value> values_;
  llvm::Value* mask_ = nullptr;
  bool is_masked_ = false;
};

} // namespace dcl::variants
