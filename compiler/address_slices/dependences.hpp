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
  /// An argument, a constant array or a private one.
  llvm::Value* object = nullptr;
  /// From the pointer to the lane that is taken.
  std::int64_t lane_offset = 0;

  [[nodiscard]] bool is_from_buffer() const;
};

/// The instructions that a slice keeps.
struct kept_code {
  /// Stores to private arrays and conditional branches are among them.
  std::set<const llvm::Value*> values;
  std::set<const llvm::BasicBlock*> blocks;
  /// The reads of buffers that an address or the length of a loop comes from. Any other is unknown,
  /// so that the slice's result does not depend on data that only chooses a branch.
  std::set<const llvm::Value*> index_loads;
};

class dependences {
public:
  /// The kernel's control flow is as `variants::shape_control_flow` leaves it.
  explicit dependences(llvm::Function& kernel);

  /// The accesses that may go through a pointer. Empty if it is given to an atomic, or to a call
  /// whose accesses are not known.
  [[nodiscard]] std::optional<std::vector<accesses::memory_access>> sites_of(
      llvm::Argument& pointer) const;
  [[nodiscard]] kept_code code_for(const std::vector<accesses::memory_access>& sites) const;

  [[nodiscard]] std::optional<followed_load> load_behind(const llvm::Value& value) const;
  /// The private arrays that only plain stores write, with the alignment of all their accesses.
  [[nodiscard]] const std::map<const llvm::Value*, std::uint64_t>& arrays() const {
    return arrays_;
  }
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
  void find_arrays(llvm::Function& kernel);
  [[nodiscard]] std::vector<const llvm::Value*> operands_of(const llvm::Value& value) const;
  /// Follows the reads of buffers that `is_index` picks.
  [[nodiscard]] kept_code closure_of(const std::vector<accesses::memory_access>& sites,
                                     const std::function<bool(const llvm::Value*)>& is_index) const;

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
};

/// The values that an access's first byte and length come from.
std::vector<const llvm::Value*> address_parts(const accesses::memory_access& made);

} // namespace dcl::address_slices
