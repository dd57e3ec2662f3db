#include "compiler/lock_step/unordered_accesses.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/versions/llvm.hpp"

namespace dcl::lock_step {
namespace {

using access_kind = accesses::memory_access::kind;

/// The latest are kept, so that an unrolled kernel's pairs do not grow with the square of its
/// length.
constexpr int most_partners = 256;

std::vector<accesses::memory_access> local_accesses_of(llvm::Function& kernel) {
  std::vector<accesses::memory_access> all = accesses::memory_accesses(kernel);
  // Translated CUDA makes its atomics through support functions.
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
    if (call != nullptr && versions::has_prefix(call->getCalledOperand()->getName(), "ptx_atom"))
      all.push_back({&each, 0, access_kind::atomic, each.getType()->getPrimitiveSizeInBits() / 8});
  }
  // A copy by the whole group is awaited at a barrier.
  std::erase_if(all, [](const accesses::memory_access& made) {
    return made.space() != accesses::memory_space::local || made.count != nullptr;
  });
  return all;
}

bool may_share_variable(const accesses::memory_access& a, const accesses::memory_access& b) {
  const llvm::MDNode* first = a.at->getMetadata(variable_key);
  const llvm::MDNode* second = b.at->getMetadata(variable_key);
  if (first != nullptr && second != nullptr) return first == second;
  const accesses::pointer_origins own = accesses::origins_of(a.pointer());
  const accesses::pointer_origins other = accesses::origins_of(b.pointer());
  return own.has_unknown || other.has_unknown ||
         llvm::any_of(own.objects, [&](llvm::Value* one) { return other.objects.contains(one); });
}

bool order_may_matter(const accesses::memory_access& earlier,
                      const accesses::memory_access& later) {
  if (earlier.is == later.is) {
    if (earlier.is != access_kind::store) return false;
    const llvm::Value* stored = earlier.at->getOperand(0);
    if (stored == later.at->getOperand(0) && !llvm::isa<llvm::Instruction>(stored)) return false;
  }
  return may_share_variable(earlier, later);
}

/// Lanes that scatter their data, or that each update a place of their own, often take their
/// addresses from data. Lanes that talk to one another seldom do.
bool needs_proof(const accesses::memory_access& a, const accesses::memory_access& b) {
  return !a.at->isVolatile() && !b.at->isVolatile() &&
         (a.is == b.is || (a.pointer() == b.pointer() && a.index == b.index));
}

/// For each access, those that may come before it with no sync point between.
std::vector<llvm::BitVector> unordered_before(llvm::Function& kernel,
                                              const std::vector<accesses::memory_access>& all,
                                              sync_point_test is_sync_point) {
  std::multimap<const llvm::Instruction*, unsigned> numbers;
  for (const accesses::memory_access& made : all) numbers.emplace(made.at, numbers.size());
  std::vector before(all.size(), llvm::BitVector(all.size()));
  std::map<const llvm::BasicBlock*, llvm::BitVector> at_end;
  const llvm::ReversePostOrderTraversal blocks(&kernel);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const llvm::BasicBlock* block : blocks) {
      llvm::BitVector open(all.size());
      for (const llvm::BasicBlock* from : llvm::predecessors(block)) open |= at_end[from];
      for (const llvm::Instruction& each : *block) {
        if (is_sync_point(each)) open.reset();
        for (auto [own, end] = numbers.equal_range(&each); own != end; ++own) {
          before[own->second] = open;
          open.set(own->second);
        }
      }
      has_grown |= std::exchange(at_end[block], open) != open;
    }
  }
  return before;
}

} // namespace

std::vector<unordered_access> unordered_accesses(llvm::Function& kernel,
                                                 sync_point_test is_sync_point) {
  const std::vector<accesses::memory_access> all = local_accesses_of(kernel);
  if (all.empty()) return {};
  const std::vector<llvm::BitVector> before = unordered_before(kernel, all, is_sync_point);
  std::vector<unordered_access> found;
  std::map<std::size_t, int> numbers;
  const auto number_of = [&](std::size_t index) {
    const auto [known, is_new] = numbers.try_emplace(index, static_cast<int>(found.size()));
    if (is_new) found.push_back({all[index], {static_cast<std::int64_t>(all[index].bytes)}});
    return known->second;
  };
  for (std::size_t later = 0; later < all.size(); ++later) {
    int room = most_partners;
    for (int earlier = before[later].find_last(); earlier >= 0 && room > 0;
         earlier = before[later].find_prev(earlier)) {
      if (!order_may_matter(all[earlier], all[later])) continue;
      --room;
      const local_site::partner added{number_of(earlier), needs_proof(all[earlier], all[later])};
      const int own = number_of(later);
      found[own].site.partners.push_back(added);
    }
  }
  return found;
}

} // namespace dcl::lock_step
