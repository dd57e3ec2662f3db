#include "compiler/counting/hooks.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/counting/instruction_costs.hpp"
#include "compiler/variants/calls.hpp"
#include "core/errors.hpp"

namespace dcl::counting {
namespace {

void call_hook(llvm::IRBuilder<>& at, const std::string& name,
               llvm::ArrayRef<llvm::Value*> arguments = {}) {
  call_outside(at, "dcl_count_" + name, at.getVoidTy(), arguments, variants::effect::writes);
}

/// 32 bits that stand for a number, or for a vector's first. Null for anything else.
llvm::Value* bits_of(llvm::IRBuilder<>& at, llvm::Value* value) {
  const llvm::Type* type = value->getType()->getScalarType();
  const unsigned width = type->getScalarSizeInBits();
  if (width < 8 || width > 64 || !llvm::isPowerOf2_32(width) || type->isHalfTy()) return nullptr;
  if (value->getType()->isVectorTy()) value = at.CreateExtractElement(value, std::uint64_t{0});
  value = at.CreateBitCast(value, at.getIntNTy(width));
  // A double's middle has the end of its exponent, and the bits that a float would have too.
  if (type->isDoubleTy()) value = at.CreateLShr(value, 29);
  return at.CreateZExtOrTrunc(value, at.getInt32Ty());
}

/// A field of a struct that is passed by value costs no more than any other argument.
bool reads_argument(const accesses::memory_access& made) {
  const auto* passed =
      llvm::dyn_cast<llvm::Argument>(made.pointer()->stripInBoundsConstantOffsets());
  return passed != nullptr && passed->hasByValAttr();
}

class hook_writer {
public:
  hook_writer(llvm::Function& kernel, counting_kernel& made)
      : costs_(instruction_costs(kernel)), made_(made) {
    for (const llvm::BasicBlock& block : kernel) numbers_.emplace(&block, numbers_.size());
  }

  /// All of them come before any block.
  void watch(const accesses::memory_access& access) {
    using kind = accesses::memory_access::kind;
    if (access.count != nullptr) throw input_error("its copies of many elements cannot be counted");
    const int block = numbers_.at(access.at->getParent());
    if (access.space() == accesses::memory_space::global ||
        access.space() == accesses::memory_space::local) {
      llvm::IRBuilder<> at(access.at->getNextNode());
      llvm::Value* address = at.CreatePtrToInt(access.pointer(), at.getInt64Ty());
      if (access.index != nullptr)
        address =
            at.CreateAdd(address, at.CreateMul(access.index, at.getInt64(access.index_bytes)));
      llvm::Value* data =
          llvm::isa<llvm::StoreInst>(access.at) ? access.at->getOperand(0) : access.at;
      // To look at an atomic's result would make it another instruction.
      trace(at, block, bits_of(at, address), bits_of(at, at.CreateLShr(address, 32)),
            access.is == kind::atomic ? nullptr : bits_of(at, data));
      if (access.space() == accesses::memory_space::global)
        call_hook(
            at, "touch",
            {at.getInt32(access.is == kind::load ? 0 : 1), address, at.getInt32(access.bytes)});
    }
    made_.accesses.push_back({block, static_cast<counted_access::space>(access.space()),
                              static_cast<counted_access::kind>(access.is),
                              static_cast<int>(access.bytes)});
  }

  void watch(llvm::BasicBlock& block, const llvm::Loop* loop) {
    counted_block counted{loop != nullptr ? numbers_.at(loop->getHeader()) : -1};
    std::array<std::vector<llvm::Instruction*>, operation_classes> by_class;
    for (llvm::Instruction& each : block) {
      const auto cost = costs_.find(&each);
      for (std::size_t of = 0; cost != costs_.end() && of < operation_classes; ++of) {
        counted.operations.at(of) += cost->second.operations.at(of);
        if (cost->second.operations.at(of) > 0) by_class.at(of).push_back(&each);
      }
    }
    made_.blocks.push_back(counted);
    for (std::size_t of = 0; of < watched_classes; ++of) {
      constexpr std::size_t most_watched = 7;
      const std::vector<llvm::Instruction*>& all = by_class.at(of);
      const std::size_t count = std::min(all.size(), most_watched);
      for (std::size_t i = 0; i < count; ++i)
        watch(*all[(2 * i + 1) * all.size() / (2 * count)], static_cast<operation_class>(of));
    }
    llvm::IRBuilder<> at(&*block.getFirstInsertionPt());
    call_hook(at, "block", {at.getInt32(numbers_.at(&block))});
    at.SetInsertPoint(block.getTerminator());
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) call_hook(at, "end");
  }

private:
  void watch(llvm::Instruction& operation, operation_class of) {
    llvm::IRBuilder<> at(operation.getNextNode());
    std::vector<llvm::Value*> operands;
    for (llvm::Value* operand : costs_.at(&operation).first->operand_values()) {
      if (llvm::Value* bits = operands.size() < 2 ? bits_of(at, operand) : nullptr)
        operands.push_back(bits);
    }
    if (operands.empty()) return;
    const int block = numbers_.at(operation.getParent());
    trace(at, block, operands.front(), operands.back(), nullptr);
    made_.watched.push_back({block, of});
  }

  void trace(llvm::IRBuilder<>& at, int block, llvm::Value* low, llvm::Value* high,
             llvm::Value* bits) const {
    call_hook(at, "trace",
              {at.getInt32(made_.accesses.size() + made_.watched.size()), at.getInt32(block), low,
               high, bits != nullptr ? bits : at.getInt32(0)});
  }

  const std::map<const llvm::Instruction*, instruction_cost> costs_;
  std::map<const llvm::BasicBlock*, int> numbers_;
  counting_kernel& made_;
};

} // namespace

void add_hooks(llvm::Function& kernel, counting_kernel& made) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  hook_writer hooks(kernel, made);
  for (const accesses::memory_access& each : accesses::memory_accesses(kernel)) {
    if (!reads_argument(each)) hooks.watch(each);
  }
  for (llvm::BasicBlock& block : kernel) hooks.watch(block, loops.getLoopFor(&block));
}

} // namespace dcl::counting
