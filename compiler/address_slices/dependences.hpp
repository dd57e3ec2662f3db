// The analysis of which values and branches of a kernel bear on some of its addresses.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>

#include <map>
#include <set>

#include "compiler/accesses/memory_access.hpp"

namespace dcl::address_slices {

/// A read of an integer that a slice can repeat.
struct followed_load {
  const llvm::Value* pointer = nullptr;
  /// An argument, a constant array, or one in private or local memory.
  llvm::Value* object = nullptr;
  /// From the pointer to the lane that is taken.
  std::int64_t lane_offset = 0;

  [[nodiscard]] bool is_from_buffer() const;
  [[nodiscard]] bool is_local() const;
};

/// The instructions that a slice keeps.
struct kept_code {
  /// Stores to arrays, barriers and conditional branches are among them.
  std::set<const llvm::Value*> values;
  std::set<const llvm::BasicBlock*> blocks;
  /// The costly values that are followed: the reads of each buffer that an address or the length of
  /// a loop comes from, and the reals and local arrays that an address comes from. Any other is
  /// unknown, so that the slice's result does not depend on data that only chooses a branch.
  std::set<const llvm::Value*> costly;
};

/// Whether it is a call that all of a group come to before any goes on.
bool is_barrier(const llvm::Value& value);

class dependences {
public:
  /// The kernel's control flow is as `variants::shape_control_flow` leaves it.
  dependences(llvm::Function& kernel, bool follows_reals);

  /// The accesses that may go through a pointer. Empty if it is given to an atomic, or to a call
  /// whose accesses are not known.
  [[nodiscard]] std::optional<std::vector<accesses::memory_access>> sites_of(
      llvm::Argument& pointer) const;
  [[nodiscard]] kept_code code_for(const std::vector<accesses::memory_access>& sites) const;

  [[nodiscard]] std::optional<followed_load> load_behind(const llvm::Value& value) const;
  /// The private and local arrays that only plain stores write, with the alignment of all their
  /// accesses.
  [[nodiscard]] const std::map<const llvm::Value*, std::uint64_t>& arrays() const {
    return arrays_;
  }
  /// Whether it is a read of a buffer or of local memory, or involves reals.
  [[nodiscard]] bool is_costly(const llvm::Value& value) const;
  /// The first block that every way out of this one comes to. Null if the work-item ends first.
  [[nodiscard]] const llvm::BasicBlock* join_after(const llvm::BasicBlock* block) const;
  /// The first kept block that every way from `block` comes to, which may be itself. Null if the
  /// work-item ends first.
  [[nodiscard]] const llvm::BasicBlock* next_kept(const llvm::BasicBlock* block,
                                                  const kept_code& kept) const;
  [[nodiscard]] const llvm::LoopInfo& loops() const { return loops_; }

private:
  void find_control_dependences(llvm::Function& kernel);
  void find_escapes(llvm::Function& kernel);
  void find_arrays(accesses::memory_space space, const llvm::DataLayout& layout);
  [[nodiscard]] std::vector<const llvm::Value*> operands_of(const llvm::Value& value) const;
  using value_test = std::function<bool(const llvm::Value*)>;
  /// All that the sites' addresses are computed from, but for what only chooses between integers.
  [[nodiscard]] std::set<const llvm::Value*> sources_of_addresses(
      const std::vector<accesses::memory_access>& sites) const;
  /// Follows the costly values that `follows` picks.
  [[nodiscard]] kept_code closure_of(const std::vector<accesses::memory_access>& sites,
                                     const value_test& follows) const;

  llvm::LoopInfo loops_;
  llvm::PostDominatorTree joins_;
  std::vector<accesses::memory_access> accesses_;
  /// For each block, those whose branches decide whether it runs.
  std::multimap<const llvm::BasicBlock*, const llvm::BasicBlock*> deciders_;
  /// The objects that are given to calls whose accesses are not known.
  std::set<const llvm::Value*> escaped_;
  /// The address spaces in which such a call is given a pointer of unknown origin.
  std::set<unsigned> escaped_spaces_;
  std::map<const llvm::Value*, std::uint64_t> arrays_;
  std::multimap<const llvm::Value*, const llvm::StoreInst*> array_stores_;
  std::vector<const llvm::Value*> barriers_;
  std::set<const llvm::Value*> followable_reals_;
};

/// The values that an access's first byte and length come from.
std::vector<const llvm::Value*> address_parts(const accesses::memory_access& made);

} // namespace dcl::address_slices
