#include "compiler/address_slices/memory_values.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>

#include <numeric>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/address_slices/real_values.hpp"

namespace dcl::address_slices {
namespace {

/// Nothing says in which order two objects lie in a device's memory.
bool orders_two_objects(const llvm::Value& value) {
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&value);
  if (compare == nullptr || compare->isEquality() ||
      !compare->getOperand(0)->getType()->isPointerTy())
    return false;
  const std::set left = accesses::origins_of(compare->getOperand(0)).objects;
  return left.size() != 1 || left != accesses::origins_of(compare->getOperand(1)).objects;
}

/// The greatest size that divides a store's, and its offset.
std::uint64_t unit_of(const accesses::memory_access& store) {
  if (const auto* plain = llvm::dyn_cast<llvm::StoreInst>(store.at))
    return std::gcd(store.bytes, plain->getAlign().value());
  // `vstore4` is aligned to a lane, and any other function to what it stores.
  const auto* lanes = llvm::dyn_cast<llvm::FixedVectorType>(store.at->getOperand(0)->getType());
  if (store.index != nullptr) return store.bytes / (lanes != nullptr ? lanes->getNumElements() : 1);
  const llvm::MaybeAlign stated =
      llvm::cast<llvm::CallInst>(store.at)->getParamAlign(store.operand);
  return std::gcd(store.bytes, stated ? stated->value() : store.bytes);
}

} // namespace

int memory_values::offset_of(int address, const llvm::Value* object) {
  return add({code::subtract, 64, address, number_of(object)});
}

int memory_values::number_of_array(const llvm::Value* array) {
  const auto* own = llvm::dyn_cast<llvm::AllocaInst>(array);
  const auto [place, is_new] =
      places_.try_emplace(array, own != nullptr ? made_.arrays.size() : made_.local_arrays.size());
  if (!is_new) return place->second;
  const auto slot_bytes = static_cast<std::int64_t>(kernel_.arrays().at(array));
  if (own == nullptr) {
    made_.local_arrays.push_back(slot_bytes);
  } else {
    const auto bytes = static_cast<std::int64_t>(layout_.getTypeAllocSize(own->getAllocatedType()));
    made_.arrays.push_back({bytes / slot_bytes, slot_bytes});
  }
  return place->second;
}

/// The bytes end before the first that is no plain number, such as part of an address.
int memory_values::number_of_table(llvm::GlobalVariable& table) {
  const auto [place, is_new] = places_.try_emplace(&table, made_.tables.size());
  if (!is_new) return place->second;
  std::string& bytes = made_.tables.emplace_back();
  while (bytes.size() < layout_.getTypeAllocSize(table.getValueType())) {
    const llvm::Constant* next = llvm::ConstantFoldLoadFromConst(
        table.getInitializer(), llvm::Type::getInt8Ty(table.getContext()),
        llvm::APInt(64, bytes.size()), layout_);
    const auto* byte = llvm::dyn_cast_or_null<llvm::ConstantInt>(next);
    if (byte == nullptr && !llvm::isa_and_nonnull<llvm::UndefValue>(next)) break;
    bytes += static_cast<char>(byte != nullptr ? byte->getZExtValue() : 0);
  }
  return place->second;
}

int memory_values::loaded(const followed_load& load, int bits) {
  int offset = offset_of(number_of(load.pointer), load.object);
  if (load.lane_offset != 0) offset = add({code::add, 64, offset, constant(load.lane_offset)});
  if (load.is_local()) return add({code::load_local, bits, offset, number_of_array(load.object)});
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(load.object)) {
    return add({load.is_from_buffer() ? code::load_element : code::load_argument, bits, offset,
                static_cast<int>(argument->getArgNo())});
  }
  if (auto* table = llvm::dyn_cast<llvm::GlobalVariable>(load.object))
    return add({code::load_table, bits, offset, number_of_table(*table)});
  return add({code::load_private, bits, offset, number_of_array(load.object)});
}

bool memory_values::holds(const llvm::Value& value) const {
  if (!value.getType()->isFloatTy() && !value.getType()->isDoubleTy())
    return slice_builder::holds(value);
  return llvm::isa<llvm::Argument, llvm::ConstantFP>(value) || kept_.costly.contains(&value);
}

int memory_values::computed(const llvm::Value& value) {
  const int bits = slicing::width_of(value);
  if (kernel_.is_costly(value) && !kept_.costly.contains(&value)) return add({code::unknown, bits});
  if (const std::optional<followed_load> load = kernel_.load_behind(value))
    return loaded(*load, bits);
  if (involves_reals(value))
    return llvm::isa<llvm::ConstantExpr>(value) ? add({code::unknown, bits})
                                                : write_real(value, *this);
  if (llvm::isa<llvm::LoadInst>(value) || orders_two_objects(value))
    return add({code::unknown, bits});
  if (llvm::isa<llvm::UndefValue>(value)) return add({code::undefined, bits});
  if (llvm::isa<llvm::ConstantPointerNull>(value)) return constant(0);
  // Each array gets addresses of its own.
  if (llvm::isa<llvm::AllocaInst>(value)) return constant(std::ssize(made_.program) << 32U);
  const auto* argument = llvm::dyn_cast<llvm::Argument>(&value);
  if (argument != nullptr && value.getType()->isPointerTy() && !argument->hasByValAttr() &&
      value.getType()->getPointerAddressSpace() !=
          static_cast<unsigned>(accesses::memory_space::local))
    return add({code::pointer, 64, -1, static_cast<int>(argument->getArgNo())});
  return slice_builder::computed(value);
}

void memory_values::add_array_store(const llvm::StoreInst& store) {
  const llvm::Value* array = *accesses::origins_of(store.getOperand(1)).objects.begin();
  const llvm::Value* stored = store.getValueOperand();
  const auto bits = static_cast<int>(layout_.getTypeStoreSizeInBits(stored->getType()));
  const bool is_word = stored->getType()->isIntOrPtrTy() && slicing::width_of(*stored) == bits;
  add({llvm::isa<llvm::AllocaInst>(array) ? code::store_private : code::store_local, bits,
       offset_of(number_of(store.getPointerOperand()), array), number_of_array(array),
       is_word ? number_of(stored) : -1});
}

void memory_values::add_touch(const accesses::memory_access& site, const llvm::Argument& pointer) {
  int address = number_of(site.pointer());
  if (site.index != nullptr)
    address = stepped(address, number_of(site.index), static_cast<std::int64_t>(site.index_bytes));
  const auto bytes = static_cast<std::int64_t>(site.bytes);
  int length = constant(bytes);
  if (site.count != nullptr) {
    // The gaps of a strided copy count too.
    int further =
        add({code::subtract, 64, add({code::resize, 64, number_of(site.count)}), constant(1)});
    if (site.stride != nullptr)
      further = add({code::multiply, 64, further, number_of(site.stride)});
    length = stepped(length, further, bytes);
  }
  add({code::touch, 0, offset_of(address, &pointer), static_cast<int>(made_.sites.size()), length});

  const bool writes = site.is != accesses::memory_access::kind::load;
  const accesses::source_line at = accesses::line_of(*site.at);
  made_.sites.push_back({writes, at.line > 0 ? fmt::format("{}:{}", at.file, at.line) : ""});
  if (writes) made_.store_bytes = std::gcd(made_.store_bytes, unit_of(site));
}

} // namespace dcl::address_slices
