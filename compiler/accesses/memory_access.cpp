#include "compiler/accesses/memory_access.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/program_text.hpp"
#include "core/errors.hpp"
#include "dsl/signatures.hpp"

namespace dcl::accesses {
namespace {

using kind = memory_access::kind;

/// "int4" for "const global int4*".
std::string pointee_name(const std::string& pointer_type) {
  const std::size_t start = pointer_type.rfind(' ') + 1;
  return pointer_type.substr(start, pointer_type.size() - start - 1);
}

std::uint64_t pointee_bytes(const std::string& pointer_type) {
  const std::optional<type> pointee = dsl::built_in_type(pointee_name(pointer_type));
  if (!pointee) throw input_error("it passes a " + pointer_type + " to a built-in function");
  return pointee->bytes;
}

/// Three lanes take the room of four only where the name promises alignment.
memory_access vector_access(llvm::CallInst& call, const ir::built_in_function& callee) {
  const unsigned last = call.arg_size() - 1;
  const std::size_t digit = callee.name.find_first_of("0123456789");
  const std::uint64_t lanes =
      digit == std::string::npos ? 1 : std::stoul(callee.name.substr(digit));
  const bool is_padded = lanes == 3 && callee.name.find("a_half") != std::string::npos;
  const std::uint64_t lane_bytes = pointee_bytes(callee.parameters[last]);
  return {&call,
          last,
          callee.name.starts_with("vload") ? kind::load : kind::store,
          lanes * lane_bytes,
          call.getArgOperand(last - 1),
          (is_padded ? 4 : lanes) * lane_bytes};
}

void add_built_in(llvm::CallInst& call, const ir::built_in_function& callee,
                  std::vector<memory_access>& all) {
  const std::string& name = callee.name;
  if (name == "prefetch" || name == "printf") return;
  if (name.starts_with("vload") || name.starts_with("vstore"))
    return all.push_back(vector_access(call, callee));
  if (name.starts_with("async_work_group")) {
    for (const unsigned operand : {1U, 0U}) {
      memory_access side{&call, operand, operand == 1 ? kind::load : kind::store,
                         pointee_bytes(callee.parameters[operand])};
      side.count = call.getArgOperand(2);
      if (name.ends_with("strided_copy") && side.space() == memory_space::global)
        side.stride = call.getArgOperand(3);
      all.push_back(side);
    }
    return;
  }
  for (unsigned operand = 0; operand < callee.parameters.size(); ++operand) {
    const std::string& parameter = callee.parameters[operand];
    if (!parameter.ends_with('*')) continue;
    // The others, such as sincos and frexp, store a second result.
    memory_access one{&call, operand, kind::store, pointee_bytes(parameter)};
    if (name.starts_with("atom")) {
      one.is = kind::atomic;
      one.operation = name.substr(name.find('_') + 1);
      one.operand_type = pointee_name(parameter);
    }
    all.push_back(one);
  }
}

void add_block(llvm::MemIntrinsic& block, std::vector<memory_access>& all) {
  memory_access target{&block, 0, kind::store, 1};
  if (const auto* size = llvm::dyn_cast<llvm::ConstantInt>(block.getLength())) {
    target.bytes = size->getZExtValue();
  } else {
    target.count = block.getLength();
  }
  if (target.bytes == 0) return;
  if (llvm::isa<llvm::MemTransferInst>(block)) {
    all.push_back(target);
    all.back().operand = 1;
    all.back().is = kind::load;
  }
  all.push_back(target);
}

} // namespace

llvm::Value* memory_access::pointer() const { return at->getOperand(operand); }

memory_space memory_access::space() const {
  return static_cast<memory_space>(pointer()->getType()->getPointerAddressSpace());
}

std::vector<memory_access> memory_accesses(llvm::Function& kernel) {
  const llvm::DataLayout& layout = kernel.getParent()->getDataLayout();
  std::vector<memory_access> all;
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::LoadInst>(each)) {
      all.push_back({&each, 0, kind::load, layout.getTypeStoreSize(each.getType())});
    } else if (llvm::isa<llvm::StoreInst>(each)) {
      all.push_back(
          {&each, 1, kind::store, layout.getTypeStoreSize(each.getOperand(0)->getType())});
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&each)) {
      add_block(*block, all);
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(each)) {
      throw input_error("it uses an atomic of the compiler's, rather than one of OpenCL's");
    } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&each)) {
      if (llvm::isa<llvm::IntrinsicInst>(call)) continue;
      if (const auto callee = ir::built_in_of(*call)) add_built_in(*call, *callee, all);
    }
  }
  return all;
}

pointer_origins origins_of(llvm::Value* pointer) {
  pointer_origins found;
  std::set<llvm::Value*> seen;
  for (std::vector left{pointer}; !left.empty();) {
    llvm::Value* next = llvm::getUnderlyingObject(left.back(), 0);
    left.pop_back();
    if (!seen.insert(next).second) continue;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(next)) {
      left.insert(left.end(), phi->value_op_begin(), phi->value_op_end());
    } else if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(next)) {
      left.insert(left.end(), {choice->getTrueValue(), choice->getFalseValue()});
    } else if (llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst>(next)) {
      found.objects.insert(next);
    } else if (!llvm::isa<llvm::UndefValue>(next)) {
      found.has_unknown = true;
    }
  }
  return found;
}

} // namespace dcl::accesses
