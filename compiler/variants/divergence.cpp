#include "compiler/variants/divergence.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "compiler/variants/calls.hpp"

namespace dcl::variants {
namespace {

using kind = lane_shape::kind;
using opcode = llvm::Instruction;

constexpr lane_shape uniform{kind::stepped};
constexpr lane_shape varying{kind::varying};
constexpr std::int64_t longest_stride = 1 << 16;

lane_shape either(const lane_shape& a, const lane_shape& b) {
  if (a.is == kind::unknown || b.is == kind::unknown) return a.is == kind::unknown ? b : a;
  if (!a.is_stepped() || !b.is_stepped() || a.stride != b.stride) return varying;
  return {kind::stepped, a.stride, a.is_sure && b.is_sure};
}

bool can_step(const llvm::Type* type) {
  return type->isPointerTy() || type->isIntegerTy(32) || type->isIntegerTy(64);
}

/// For operands that all have a stride. Empty if the result has none that follows from theirs.
std::optional<std::int64_t> derived_stride(const llvm::Instruction& made, const divergence& known) {
  if (!llvm::all_of(made.operand_values(), [&](const llvm::Value* operand) {
        return known.shape_of(operand).is_stepped();
      }))
    return std::nullopt;
  const auto stride = [&](unsigned i) { return known.shape_of(made.getOperand(i)).stride; };
  const auto factor = [&](unsigned i) -> std::optional<std::int64_t> {
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(made.getOperand(i));
    if (number == nullptr || number->getValue().abs().ugt(longest_stride)) return std::nullopt;
    return number->getSExtValue();
  };
  switch (made.getOpcode()) {
    case opcode::Add: return stride(0) + stride(1);
    case opcode::Sub: return stride(0) - stride(1);
    case opcode::Mul:
      if (stride(0) == 0 && stride(1) == 0) return 0;
      if (const auto by = factor(0) ? factor(0) : factor(1)) return (stride(0) + stride(1)) * *by;
      return std::nullopt;
    case opcode::Shl:
      if (const auto by = factor(1); by && *by >= 0 && *by < 16) return stride(0) * (1 << *by);
      return std::nullopt;
    case opcode::Select:
      return known.is_uniform(made.getOperand(0)) && stride(1) == stride(2)
                 ? std::optional(stride(1))
                 : std::nullopt;
    case opcode::GetElementPtr: {
      const llvm::DataLayout& layout = made.getModule()->getDataLayout();
      std::int64_t sum = stride(0);
      unsigned i = 1;
      for (auto index = llvm::gep_type_begin(made); index != llvm::gep_type_end(made);
           ++index, ++i) {
        if (stride(i) == 0) continue;
        if (!index.getOperand()->getType()->isIntegerTy(64)) return std::nullopt;
        sum +=
            stride(i) * static_cast<std::int64_t>(layout.getTypeAllocSize(index.getIndexedType()));
      }
      return sum;
    }
    default:
      return made.isCast() && can_step(made.getOperand(0)->getType()) ? std::optional(stride(0))
                                                                      : std::nullopt;
  }
}

/// An index that is clamped or wrapped at an edge is consecutive everywhere else, and its quotient
/// is mostly the same for all lanes.
std::optional<std::int64_t> likely_stride(const llvm::Instruction& made, const divergence& known) {
  if (made.getType()->isPointerTy()) return std::nullopt;
  if (made.getMetadata(steps_as_last_operand_key) != nullptr) {
    const lane_shape model = known.shape_of(made.getOperand(made.getNumOperands() - 1));
    return model.is_stepped() ? std::optional(model.stride) : std::nullopt;
  }
  const std::string callee = callee_of(made).name;
  const auto is_consecutive = [&](const llvm::Value* operand) {
    const lane_shape shape = known.shape_of(operand);
    return shape.is_stepped() && shape.stride == 1;
  };
  if (llvm::none_of(made.operand_values(), is_consecutive)) return std::nullopt;
  if (callee == "min" || callee == "max" || callee == "clamp" || llvm::isa<llvm::SelectInst>(made))
    return 1;
  if (!made.isBinaryOp() || !known.is_uniform(made.getOperand(1))) return std::nullopt;
  switch (made.getOpcode()) {
    case opcode::SRem:
    case opcode::URem:
    case opcode::And:
    case opcode::Or:
    case opcode::Xor: return 1;
    case opcode::SDiv:
    case opcode::UDiv:
    case opcode::LShr:
    case opcode::AShr: return 0;
    default: return std::nullopt;
  }
}

lane_shape shape_from_operands(const llvm::Instruction& made, const divergence& known) {
  const std::string callee = callee_of(made).name;
  if (callee == lane_function) return {kind::stepped, 1};
  if (callee.starts_with("atom")) return varying;
  if (llvm::all_of(made.operand_values(),
                   [&](const llvm::Value* v) { return known.is_uniform(v); }))
    return uniform;
  if (!can_step(made.getType())) return varying;
  if (const std::optional<std::int64_t> stride = derived_stride(made, known)) {
    const bool may_wrap = made.isCast() && !made.getType()->isIntegerTy(32) &&
                          made.getOperand(0)->getType()->isIntegerTy(32);
    const bool is_sure =
        !may_wrap && llvm::all_of(made.operand_values(),
                                  [&](const llvm::Value* v) { return known.shape_of(v).is_sure; });
    return std::abs(*stride) > longest_stride ? varying
                                              : lane_shape{kind::stepped, *stride, is_sure};
  }
  const std::optional<std::int64_t> guess = likely_stride(made, known);
  return guess ? lane_shape{kind::stepped, *guess, false} : varying;
}

} // namespace

bool keeps_stride(const llvm::Instruction& stepped, const divergence& known) {
  return derived_stride(stepped, known) == known.shape_of(&stepped).stride;
}

divergence::divergence(const block_order& blocks) : order(blocks), flows_(blocks.nodes.size()) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (std::size_t node = 0; node < flows_.size(); ++node) has_changed |= update(node);
  }
  for (std::size_t node = 1; node < flows_.size(); ++node)
    flows_[node].is_masked =
        flows_[node].has_own_mask || flows_[order.nodes[node].parent].is_masked;
}

lane_shape divergence::shape_of(const llvm::Value* value) const {
  if (!llvm::isa<llvm::Instruction>(value)) return uniform;
  const auto known = shapes_.find(value);
  return known != shapes_.end() ? known->second : lane_shape{};
}

bool divergence::update(std::size_t node) {
  const block_order::node& here = order.nodes[node];
  if (here.is_end) return false;
  bool has_changed = false;
  for (const llvm::Instruction& each : *here.block) {
    lane_shape found = shape_of(&each);
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&each)) {
      for (const llvm::Value* source : phi->incoming_values())
        found = either(found, shape_of(source));
      if (flows_[node].joins) found = varying;
    } else {
      found = either(found, shape_from_operands(each, *this));
    }
    has_changed |= std::exchange(shapes_[&each], found) != found;
  }
  if (!flows_[node].parts && here.next.size() == 2 && !is_uniform(here.block->getTerminator())) {
    flows_[node].parts = has_changed = true;
    follow_parting(node, here.next);
  }
  return has_changed;
}

/// Follows the lanes until they are together again. Each group of them is known by the node at
/// which it formed, and two groups that meet make a join.
void divergence::follow_parting(std::size_t from, const std::vector<std::size_t>& targets) {
  std::map<std::size_t, std::size_t> groups;
  for (const std::size_t target : targets) groups[target] = target;
  while (groups.size() > 1) {
    const auto [node, group] = *groups.begin();
    groups.erase(groups.begin());
    const block_order::node& here = order.nodes[node];
    if (here.is_end) return part_in_loop(order.place_of.at(here.block));
    flows_[node].has_own_mask |= from >= here.parent;
    for (const std::size_t next : here.leads_to()) {
      std::size_t& there = groups.try_emplace(next, group).first->second;
      if (there == group) continue;
      flows_[next].joins = true;
      there = next;
    }
  }
}

void divergence::part_in_loop(std::size_t header) {
  if (std::exchange(flows_[header].loop_parts, true)) return;
  flows_[header].has_own_mask = true;
  for (const std::size_t exit : order.nodes[header].exits) flows_[exit].joins = true;
  follow_parting(header, order.nodes[header].exits);
}

} // namespace dcl::variants
