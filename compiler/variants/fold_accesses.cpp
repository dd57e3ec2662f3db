#include "compiler/variants/fold_accesses.hpp"

#include <fmt/format.h>

#include <map>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/variants/calls.hpp"
#include "dcl/plan/variants.hpp"

namespace dcl::variants {
namespace {

constexpr const char* is_folded_macro = "dcl_lanes_is_folded";

struct folded_pointer {
  /// Among the kernel's global pointers.
  unsigned number = 0;
  llvm::Argument* memory = nullptr;
  /// As from `fold::argument`.
  llvm::Argument* by = nullptr;
};

/// The arithmetic is that of `fold::stored_offset_of`.
void move_access(const accesses::memory_access& made, const folded_pointer& through) {
  llvm::IRBuilder<> at(made.at);
  llvm::Type* word = at.getInt64Ty();
  const auto part = [&](std::uint64_t i) { return at.CreateExtractElement(through.by, i); };
  const auto low_half = [&](llvm::Value* whole) { return at.CreateAnd(whole, UINT32_MAX); };
  llvm::Value* target = at.CreatePtrToInt(made.pointer(), word);
  llvm::Value* offset = at.CreateSub(target, at.CreatePtrToInt(through.memory, word));
  llvm::Value* step = part(1);
  llvm::Value* coarse = low_half(at.CreateLShr(offset, at.CreateLShr(step, 32)));
  llvm::Value* turns = at.CreateMul(coarse, low_half(step));
  llvm::Value* band = at.CreateLShr(at.CreateAdd(turns, part(0)), 32);
  llvm::Value* closed_up = at.CreateSub(offset, at.CreateMul(band, part(2)));
  llvm::Value* last = part(3);
  llvm::Value* clamped = at.CreateSelect(at.CreateICmpULT(closed_up, last), closed_up, last);
  llvm::Value* is_on = call_outside(at, is_folded_macro, at.getInt1Ty(),
                                    {at.getInt32(through.number)}, effect::none);
  auto* chosen = llvm::cast<llvm::Instruction>(at.CreateSelect(is_on, clamped, offset));
  chosen->setMetadata(steps_as_last_operand_key, llvm::MDNode::get(at.getContext(), {}));
  made.at->setOperand(made.operand, at.CreateGEP(at.getInt8Ty(), through.memory, chosen));
}

} // namespace

pointer_set fold_accesses(llvm::Function& bound, const kernel_description& described) {
  const std::vector<kernel_parameter>& parameters = described.parameters;
  const std::size_t count =
      std::ranges::count(parameters, passing::global_pointer, &kernel_parameter::passed);
  if (count > most_folded_pointers) return 0;
  std::map<const llvm::Value*, folded_pointer> pointers;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (parameters[p].passed != passing::global_pointer) continue;
    const auto number = static_cast<unsigned>(pointers.size());
    pointers[bound.getArg(p)] = {number, bound.getArg(p),
                                 bound.getArg(parameters.size() + count + number)};
  }

  pointer_set foldable = ~pointer_set{0};
  for (const accesses::memory_access& made : accesses::memory_accesses(bound)) {
    if (made.space() != accesses::memory_space::global) continue;
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    if (origins.has_unknown) return 0;
    const bool can_move = origins.objects.size() == 1 && made.index == nullptr &&
                          made.count == nullptr && made.bytes <= widest_folded_access;
    for (const llvm::Value* origin : origins.objects) {
      const auto through = pointers.find(origin);
      if (through == pointers.end()) continue;
      if (can_move) {
        move_access(made, through->second);
      } else {
        foldable &= ~(pointer_set{1} << through->second.number);
      }
    }
  }
  return foldable;
}

std::string folding_prelude(pointer_set foldable) {
  return fmt::format("{}#define {}(n) (({} >> (n) & 1) != 0)\n",
                     foldable_note(variant_kernel_name, foldable), is_folded_macro, folded_macro);
}

} // namespace dcl::variants
