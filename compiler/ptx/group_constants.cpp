#include "compiler/ptx/group_constants.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ptx/divergence.hpp"
#include "core/span.hpp"

namespace dcl::ptx {
namespace {

/// The offsets in a variable that a pointer may have.
struct pointed_at {
  std::int64_t offset = 0;
  /// Set once a variable index has been added.
  std::optional<span> within{};
};

constexpr span anywhere{0, INT64_MAX};

/// The outermost array in a variable that holds this offset.
span array_round(llvm::Type* type, std::int64_t offset, const llvm::DataLayout& layout) {
  std::int64_t start = 0;
  const auto extent = [&] {
    return span{start, start + static_cast<std::int64_t>(layout.getTypeAllocSize(type))};
  };
  while (type->isStructTy() && extent().covers({offset, offset + 1})) {
    const llvm::StructLayout& members = *layout.getStructLayout(llvm::cast<llvm::StructType>(type));
    const unsigned member = members.getElementContainingOffset(offset - start);
    start += static_cast<std::int64_t>(members.getElementOffset(member));
    type = type->getStructElementType(member);
  }
  return type->isArrayTy() && extent().covers({offset, offset + 1}) ? extent() : anywhere;
}

bool may_run_again(const llvm::BasicBlock& block) {
  return llvm::any_of(llvm::successors(&block), [&](const llvm::BasicBlock* next) {
    return llvm::any_of(llvm::depth_first(next), [&](const auto* one) { return one == &block; });
  });
}

class variable_uses {
public:
  explicit variable_uses(llvm::GlobalVariable& variable)
      : variable_(variable), layout_(variable.getParent()->getDataLayout()) {
    follow(variable, {});
  }

  /// Each list has all the accesses to some bytes, which are plain loads and stores of one type.
  [[nodiscard]] std::vector<std::vector<llvm::Instruction*>> scalars() const {
    std::vector<std::vector<llvm::Instruction*>> found;
    for (const auto& [place, made] : fixed_) {
      const span bytes = bytes_of(place);
      const auto meets = [&](span other) {
        return other.begin < bytes.end && bytes.begin < other.end;
      };
      if (llvm::none_of(others_, meets) &&
          llvm::count_if(fixed_, [&](const auto& one) { return meets(bytes_of(one.first)); }) == 1)
        found.push_back(made);
    }
    return found;
  }

private:
  using typed_offset = std::pair<std::int64_t, llvm::Type*>;

  [[nodiscard]] span bytes_of(typed_offset place) const {
    return {place.first,
            place.first + static_cast<std::int64_t>(layout_.getTypeStoreSize(place.second))};
  }

  [[nodiscard]] pointed_at after(const llvm::GEPOperator& step, pointed_at from) const {
    for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step) && !from.within;
         ++at) {
      const auto* index = llvm::dyn_cast<llvm::ConstantInt>(at.getOperand());
      if (index == nullptr) {
        from.within = at == llvm::gep_type_begin(step)
                          ? anywhere
                          : array_round(variable_.getValueType(), from.offset, layout_);
      } else if (llvm::StructType* members = at.getStructTypeOrNull()) {
        from.offset += static_cast<std::int64_t>(
            layout_.getStructLayout(members)->getElementOffset(index->getZExtValue()));
      } else {
        from.offset += index->getSExtValue() *
                       static_cast<std::int64_t>(layout_.getTypeAllocSize(at.getIndexedType()));
      }
    }
    return from;
  }

  void follow(llvm::Value& pointer, pointed_at at) {
    for (const llvm::Use& use : pointer.uses()) {
      llvm::User* const user = use.getUser();
      auto* const made = llvm::dyn_cast<llvm::Instruction>(user);
      const bool is_plain = llvm::isa<llvm::LoadInst>(user) ||
                            (llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 1);
      if (at.within) {
        others_.push_back(*at.within);
      } else if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(user)) {
        follow(*user, after(*step, at));
      } else if (is_plain && !made->isVolatile()) {
        fixed_[{at.offset, llvm::getLoadStoreType(made)}].push_back(made);
      } else {
        others_.push_back(anywhere);
      }
    }
  }

  llvm::GlobalVariable& variable_;
  const llvm::DataLayout& layout_;
  std::map<typed_offset, std::vector<llvm::Instruction*>> fixed_;
  /// The bytes that any other use may reach.
  std::vector<span> others_;
};

} // namespace

void privatise_group_constants(llvm::Function& kernel) {
  std::vector<std::vector<llvm::Instruction*>> scalars;
  for (llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() != static_cast<unsigned>(accesses::memory_space::local))
      continue;
    variable.removeDeadConstantUsers();
    llvm::append_range(scalars, variable_uses(variable).scalars());
  }
  const auto is_store = [](const llvm::Instruction* made) {
    return llvm::isa<llvm::StoreInst>(made);
  };
  std::erase_if(scalars, [&](const auto& all) { return llvm::count_if(all, is_store) != 1; });
  if (scalars.empty()) return;
  const std::set<const llvm::Instruction*> varying = varying_instructions(kernel);
  std::erase_if(scalars, [&](const std::vector<llvm::Instruction*>& all) {
    const llvm::Instruction* const store = *llvm::find_if(all, is_store);
    return varying.contains(store) || may_run_again(*store->getParent());
  });
  if (scalars.empty()) return;
  for (const std::vector<llvm::Instruction*>& all : scalars) {
    llvm::AllocaInst* const own =
        llvm::IRBuilder<>(&kernel.front().front()).CreateAlloca(llvm::getLoadStoreType(all[0]));
    for (llvm::Instruction* made : all) made->setOperand(made->getNumOperands() - 1, own);
  }
  ir::run_passes(*kernel.getParent(),
                 {ir::pass::make_registers, ir::pass::fold, ir::pass::drop_dead_code});
}

} // namespace dcl::ptx
