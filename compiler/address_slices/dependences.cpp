#include "compiler/address_slices/dependences.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <numeric>

#include "compiler/address_slices/real_values.hpp"
#include "compiler/ir/program_text.hpp"
#include "compiler/ptx/support_warps.hpp"
#include "compiler/slicing/slice_builder.hpp"

namespace dcl::address_slices {
namespace {

using accesses::memory_access;

/// Each slot is copied whenever the planner divides a box of work-items.
constexpr std::uint64_t most_array_slots = 256;
constexpr std::uint64_t longest_table = 1 << 16;

unsigned space_of(const llvm::Value* pointer) {
  return pointer->getType()->getPointerAddressSpace();
}

} // namespace

bool followed_load::is_from_buffer() const {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
  return argument != nullptr && !argument->hasByValAttr() && !is_local();
}

bool followed_load::is_local() const {
  return space_of(object) == static_cast<unsigned>(accesses::memory_space::local);
}

bool is_barrier(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr &&
         (call->getCalledOperand()->getName() == ptx::plain_barrier ||
          ir::built_in_of(*call).value_or(ir::built_in_function{}).name == "barrier");
}

std::vector<const llvm::Value*> address_parts(const memory_access& made) {
  std::vector<const llvm::Value*> parts{made.pointer(), made.index, made.count, made.stride};
  std::erase(parts, nullptr);
  return parts;
}

dependences::dependences(llvm::Function& kernel, bool follows_reals)
    : loops_(llvm::DominatorTree(kernel)),
      joins_(kernel),
      accesses_(accesses::memory_accesses(kernel)) {
  find_control_dependences(kernel);
  find_escapes(kernel);
  for (const auto space : {accesses::memory_space::private_memory, accesses::memory_space::local})
    find_arrays(space, kernel.getParent()->getDataLayout());
  for (const llvm::Instruction& each : llvm::instructions(kernel)) {
    if (is_barrier(each)) barriers_.push_back(&each);
  }
  if (follows_reals) followable_reals_ = followable_reals(kernel);
}

const llvm::BasicBlock* dependences::join_after(const llvm::BasicBlock* block) const {
  return joins_.getNode(block)->getIDom()->getBlock();
}

void dependences::find_control_dependences(llvm::Function& kernel) {
  for (const llvm::BasicBlock& branch : kernel) {
    for (const llvm::BasicBlock* side : llvm::successors(&branch)) {
      for (; side != nullptr && side != join_after(&branch); side = join_after(side))
        deciders_.emplace(side, &branch);
    }
  }
}

void dependences::find_escapes(llvm::Function& kernel) {
  std::set<const llvm::Instruction*> known;
  for (const memory_access& made : accesses_) {
    if (made.is != memory_access::kind::atomic) known.insert(made.at);
  }
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
    if (call == nullptr || known.contains(call) ||
        ir::built_in_of(*call).value_or(ir::built_in_function{}).name == "printf")
      continue;
    for (llvm::Value* passed : call->args()) {
      if (!passed->getType()->isPointerTy()) continue;
      const accesses::pointer_origins origins = accesses::origins_of(passed);
      escaped_.insert(origins.objects.begin(), origins.objects.end());
      if (origins.has_unknown) escaped_spaces_.insert(space_of(passed));
    }
  }
}

void dependences::find_arrays(accesses::memory_space space, const llvm::DataLayout& layout) {
  if (escaped_spaces_.contains(static_cast<unsigned>(space))) return;
  const bool is_local = space == accesses::memory_space::local;
  std::set<const llvm::Value*> refused = escaped_;
  std::map<const llvm::Value*, std::uint64_t> found;
  for (const memory_access& made : accesses_) {
    if (made.space() != space) continue;
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(made.at);
    const bool writes = made.is != memory_access::kind::load;
    if (writes && origins.has_unknown) return;
    if (writes && (store == nullptr || origins.objects.size() > 1))
      refused.insert(origins.objects.begin(), origins.objects.end());
    for (const llvm::Value* object : origins.objects) {
      if (!is_local && !llvm::isa<llvm::AllocaInst>(object)) continue;
      std::uint64_t& slot_bytes = found.try_emplace(object, sizeof(std::int64_t)).first->second;
      slot_bytes = std::gcd(slot_bytes, made.bytes);
      if (store != nullptr) array_stores_.emplace(object, store);
    }
  }
  std::erase_if(found, [&](const auto& array) {
    const auto* made = llvm::dyn_cast<llvm::AllocaInst>(array.first);
    return refused.contains(array.first) ||
           (made != nullptr &&
            (made->isArrayAllocation() ||
             layout.getTypeAllocSize(made->getAllocatedType()) > most_array_slots * array.second));
  });
  arrays_.merge(found);
}

std::optional<std::vector<memory_access>> dependences::sites_of(llvm::Argument& pointer) const {
  if (escaped_.contains(&pointer) || escaped_spaces_.contains(space_of(&pointer)))
    return std::nullopt;
  std::vector<memory_access> sites;
  for (const memory_access& made : accesses_) {
    if (space_of(made.pointer()) != space_of(&pointer)) continue;
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    if (origins.has_unknown || origins.objects.contains(&pointer)) sites.push_back(made);
  }
  return sites;
}

std::optional<followed_load> dependences::load_behind(const llvm::Value& value) const {
  if (!value.getType()->isIntOrPtrTy() || slicing::width_of(value) % 8 != 0 ||
      slicing::width_of(value) > 64)
    return std::nullopt;
  followed_load found;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  if (const auto* lane = llvm::dyn_cast<llvm::ExtractElementInst>(&value)) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(lane->getIndexOperand());
    if (index == nullptr) return std::nullopt;
    load = llvm::dyn_cast<llvm::LoadInst>(lane->getVectorOperand());
    found.lane_offset = index->getSExtValue() * slicing::width_of(value) / 8;
  }
  if (load == nullptr || load->isVolatile()) return std::nullopt;
  found.pointer = load->getPointerOperand();
  const accesses::pointer_origins origins = accesses::origins_of(load->getOperand(0));
  if (origins.has_unknown || origins.objects.size() != 1) return std::nullopt;
  found.object = *origins.objects.begin();

  // An array may have changed between a vector's load and the taking of its lane.
  if (llvm::isa<llvm::AllocaInst>(found.object) || found.is_local())
    return load == &value && arrays_.contains(found.object) ? std::optional(found) : std::nullopt;
  const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(found.object);
  const bool is_readable =
      table == nullptr ||
      (table->isConstant() && table->hasInitializer() &&
       load->getModule()->getDataLayout().getTypeAllocSize(table->getValueType()) <= longest_table);
  return is_readable && value.getType()->isIntegerTy() ? std::optional(found) : std::nullopt;
}

bool dependences::is_costly(const llvm::Value& value) const {
  const std::optional<followed_load> load = load_behind(value);
  return load ? load->is_from_buffer() || load->is_local()
              : llvm::isa<llvm::Instruction>(value) && involves_reals(value);
}

/// Those that a slice needs in order to repeat the instruction.
std::vector<const llvm::Value*> dependences::operands_of(const llvm::Value& value) const {
  if (const std::optional<followed_load> load = load_behind(value)) {
    std::vector<const llvm::Value*> operands{load->pointer, load->object};
    for (auto [store, end] = array_stores_.equal_range(load->object); store != end; ++store)
      operands.push_back(store->second);
    if (load->is_local()) llvm::append_range(operands, barriers_);
    return operands;
  }
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&value))
    return {branch->getCondition()};
  const bool is_followed = involves_reals(value) ? followable_reals_.contains(&value)
                                                 : slicing::slice_builder::is_followed(value);
  if (!llvm::isa<llvm::StoreInst>(value) && !is_followed) return {};
  if (llvm::isa<llvm::LoadInst>(value)) return {};
  const auto& user = llvm::cast<llvm::User>(value);
  return {user.value_op_begin(), user.value_op_end()};
}

std::set<const llvm::Value*> dependences::sources_of_addresses(
    const std::vector<memory_access>& sites) const {
  std::vector<const llvm::Value*> left;
  for (const memory_access& made : sites) llvm::append_range(left, address_parts(made));
  const auto add_branch_of = [&](const llvm::BasicBlock* block) {
    if (const llvm::Value* condition = slicing::condition_of(*block)) left.push_back(condition);
  };
  std::set<const llvm::Value*> found;
  while (!left.empty()) {
    const auto* next = llvm::dyn_cast<llvm::Instruction>(left.back());
    left.pop_back();
    if (next == nullptr || !found.insert(next).second) continue;
    const bool is_real = followable_reals_.contains(next);
    const std::vector<const llvm::Value*> operands = operands_of(*next);
    const bool only_chooses = llvm::isa<llvm::SelectInst>(next) && !is_real && !operands.empty();
    left.insert(left.end(), operands.begin() + (only_chooses ? 1 : 0), operands.end());
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(next);
    if (phi == nullptr || !is_real) continue;
    for (const llvm::BasicBlock* from : phi->blocks()) {
      add_branch_of(from);
      for (auto [by, end] = deciders_.equal_range(from); by != end; ++by) add_branch_of(by->second);
    }
  }
  return found;
}

kept_code dependences::closure_of(const std::vector<memory_access>& sites,
                                  const value_test& follows) const {
  kept_code kept;
  std::vector<const llvm::Value*> left;
  const auto keep_branch_of = [&](const llvm::BasicBlock* block) {
    left.push_back(block);
    if (slicing::condition_of(*block) != nullptr) left.push_back(block->getTerminator());
  };
  for (const memory_access& made : sites) {
    llvm::append_range(left, address_parts(made));
    left.push_back(made.at->getParent());
  }
  while (!left.empty()) {
    const llvm::Value* next = left.back();
    left.pop_back();
    if (const auto* block = llvm::dyn_cast<llvm::BasicBlock>(next)) {
      if (!kept.blocks.insert(block).second) continue;
      for (auto [by, end] = deciders_.equal_range(block); by != end; ++by)
        keep_branch_of(by->second);
      for (const llvm::Loop* loop = loops_.getLoopFor(block); loop != nullptr;
           loop = loop->getParentLoop())
        left.insert(left.end(), {loop->getHeader(), loop->getLoopLatch()});
      continue;
    }
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(next);
    if (!kept.values.insert(next).second || instruction == nullptr) continue;
    left.push_back(instruction->getParent());
    if (is_costly(*next)) {
      if (!follows(next)) continue;
      kept.costly.insert(next);
    }
    llvm::append_range(left, operands_of(*next));
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(next);
    if (phi != nullptr && (slicing::slice_builder::is_followed(*phi) || kept.costly.contains(phi)))
      llvm::for_each(phi->blocks(), keep_branch_of);
  }
  return kept;
}

kept_code dependences::code_for(const std::vector<memory_access>& sites) const {
  const std::set<const llvm::Value*> sources = sources_of_addresses(sites);
  const auto objects_read_by = [&](const std::set<const llvm::Value*>& values) {
    std::set<const llvm::Value*> objects;
    for (const llvm::Value* value : values) {
      if (const std::optional<followed_load> load = load_behind(*value))
        objects.insert(load->object);
    }
    return objects;
  };
  const std::set<const llvm::Value*> arrays_read = objects_read_by(sources);
  const auto reads_buffer = [&](const llvm::Value* value) {
    const std::optional<followed_load> load = load_behind(*value);
    return load && load->is_from_buffer();
  };
  const auto is_worked_out = [&](const llvm::Value* value) {
    const std::optional<followed_load> load = load_behind(*value);
    return load ? load->is_local() && arrays_read.contains(load->object)
                : sources.contains(value) && followable_reals_.contains(value);
  };
  const kept_code plain = closure_of(sites, is_worked_out);
  std::vector<const llvm::Value*> left;
  for (const memory_access& made : sites) llvm::append_range(left, address_parts(made));
  for (const llvm::BasicBlock* block : plain.blocks) {
    const llvm::Loop* loop = loops_.getLoopFor(block);
    if (loop != nullptr && loop->isLoopExiting(block)) left.push_back(block->getTerminator());
  }
  std::set<const llvm::Value*> steering;
  while (!left.empty()) {
    const llvm::Value* next = left.back();
    left.pop_back();
    if (steering.insert(next).second && llvm::isa<llvm::Instruction>(next) &&
        (!is_costly(*next) || reads_buffer(next) || is_worked_out(next)))
      llvm::append_range(left, operands_of(*next));
  }
  const std::set<const llvm::Value*> index_buffers = objects_read_by(steering);
  return closure_of(sites, [&](const llvm::Value* value) {
    return reads_buffer(value) ? index_buffers.contains(load_behind(*value)->object)
                               : is_worked_out(value);
  });
}

const llvm::BasicBlock* dependences::next_kept(const llvm::BasicBlock* block,
                                               const kept_code& kept) const {
  while (block != nullptr && !kept.blocks.contains(block)) block = join_after(block);
  return block;
}

} // namespace dcl::address_slices
