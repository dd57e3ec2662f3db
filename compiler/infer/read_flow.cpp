// Branches and loops: when a block runs, and what a value is after a join.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>

#include "compiler/infer/ir_reader.hpp"

namespace dcl::infer {
namespace {

constexpr std::size_t most_blocks = 5000;
constexpr std::size_t largest_condition = 400;
constexpr wide most_passes = two_to(40);

} // namespace

int ir_reader::loop_of(const llvm::Value* value) const {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr) return -1;
  const auto known = loop_numbers_.find(loop_info_.getLoopFor(instruction->getParent()));
  return known == loop_numbers_.end() ? -1 : known->second;
}

void ir_reader::read_blocks() {
  if (function_.size() > most_blocks) throw too_complex{};
  llvm::ReversePostOrderTraversal<llvm::Function*> order(&function_);
  is_reducible_ = !llvm::containsIrreducibleCFG<llvm::BasicBlock*>(order, loop_info_);
  if (!is_reducible_) return;
  for (llvm::BasicBlock* block : order) {
    if (!loop_info_.isLoopHeader(block)) continue;
    const llvm::Loop* loop = loop_info_.getLoopFor(block);
    const int number = loop_numbers_[loop] = static_cast<int>(summary_.loops.size());
    summary_.loops.push_back({loop->isOutermost() ? -1 : loop_numbers_.at(loop->getParentLoop()),
                              kernel_.pool.add({kind::counter, number, {}, {0, most_passes}})});
  }
  const auto unknown_condition = [&](llvm::BasicBlock* block) {
    return truth(kernel_.pool.add({kind::unknown, loop_of(&block->front()), {}, {0, 1}}));
  };
  for (llvm::BasicBlock* block : order) {
    entries_[block] = 1;
    if (block->isEntryBlock()) continue;
    llvm::BasicBlock* top = dominators_[block]->getIDom()->getBlock();
    if (always_follows(top, block)) continue;
    std::vector<poly> ways;
    std::size_t size = 0;
    for (llvm::BasicBlock* from : llvm::predecessors(block)) {
      if (dominators_.dominates(block, from) || size > largest_condition) continue;
      std::vector<poly> way = path(top, from);
      way.push_back(edge_condition(from, block));
      for (const poly& part : way) size += part.size();
      if (size <= largest_condition) ways.push_back(all_of(std::move(way)));
    }
    entries_[block] = size > largest_condition ? unknown_condition(block) : any_of(std::move(ways));
  }
  for (llvm::BasicBlock* block : order) {
    if (!loop_info_.isLoopHeader(block)) continue;
    llvm::BasicBlock* latch = loop_info_.getLoopFor(block)->getLoopLatch();
    std::vector<poly> way{unknown_condition(block)};
    if (latch != nullptr) {
      way = path(block, latch);
      for (const poly& part : conjuncts(edge_condition(latch, block))) way.push_back(part);
    }
    summary_.loops[loop_of(&block->front())].goes_on = std::move(way);
  }
}

poly ir_reader::edge_condition(llvm::BasicBlock* from, llvm::BasicBlock* to) {
  if (from->getUniqueSuccessor() != nullptr) return 1;
  if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(from->getTerminator())) {
    const poly holds = value_of(branch->getCondition()).bits;
    return branch->getSuccessor(0) == to ? holds : opposite(holds);
  }
  auto* choice = llvm::dyn_cast<llvm::SwitchInst>(from->getTerminator());
  if (choice == nullptr || choice->getNumCases() > largest_condition) throw too_complex{};
  const bool is_default = choice->getDefaultDest() == to;
  std::vector<poly> values;
  for (const auto& each : choice->cases()) {
    if ((each.getCaseSuccessor() == to) != is_default)
      values.push_back(
          equal(signed_value(choice->getCondition()), signed_value(each.getCaseValue())));
  }
  return is_default ? opposite(any_of(values)) : any_of(values);
}

std::vector<poly> ir_reader::path(llvm::BasicBlock* top, llvm::BasicBlock* block) {
  std::vector<poly> conditions;
  for (auto* at = dominators_[block]; at != nullptr && at->getBlock() != top; at = at->getIDom()) {
    const std::vector<poly> parts = conjuncts(entries_.at(at->getBlock()));
    conditions.insert(conditions.end(), parts.rbegin(), parts.rend());
  }
  std::ranges::reverse(conditions);
  return conditions;
}

/// In the same pass of the loops round `second`. Any other loop is taken to end.
bool ir_reader::always_follows(llvm::BasicBlock* first, llvm::BasicBlock* second) const {
  const llvm::Loop* around = loop_info_.getLoopFor(second);
  if (loop_info_.isLoopHeader(second)) around = around->getParentLoop();
  std::set<llvm::BasicBlock*> seen{first, second};
  for (std::vector left{first}; !left.empty();) {
    llvm::BasicBlock* next = left.back();
    left.pop_back();
    if (llvm::succ_empty(next)) return false;
    for (llvm::BasicBlock* after : llvm::successors(next)) {
      if (around != nullptr && (after == around->getHeader() || !around->contains(after)))
        return false;
      if (seen.insert(after).second) left.push_back(after);
    }
  }
  return true;
}

std::optional<ir_reader::number> ir_reader::phi_value(llvm::PHINode& phi, unsigned lane) {
  llvm::BasicBlock* block = phi.getParent();
  if (!is_reducible_) return std::nullopt;
  if (loop_info_.isLoopHeader(block)) {
    const number changing = unknown(&phi);
    if (bits_of(&phi) > 1 && phi.getNumIncomingValues() == 2)
      loop_variables_.push_back({&phi, lane, changing.bits.as_atom()});
    return changing;
  }
  llvm::BasicBlock* top = dominators_[block]->getIDom()->getBlock();
  const bool is_condition = bits_of(&phi) == 1;
  std::optional<poly> chosen;
  for (unsigned i = phi.getNumIncomingValues(); i-- > 0;) {
    llvm::BasicBlock* from = phi.getIncomingBlock(i);
    if (!dominators_.isReachableFromEntry(from)) continue;
    llvm::Value* incoming = phi.getIncomingValue(i);
    const poly value = is_condition ? value_of(incoming, lane).bits : signed_value(incoming, lane);
    std::vector<poly> way = path(top, from);
    way.push_back(edge_condition(from, block));
    const poly comes = all_of(std::move(way));
    if (is_condition) {
      chosen = any_of({chosen.value_or(0), all_of({comes, value})});
    } else {
      chosen = chosen ? select(comes, value, *chosen) : value;
    }
    if (chosen->size() > largest_condition) return std::nullopt;
  }
  return number{chosen.value(), true};
}

/// Puts in place of each variable with a fixed step its value in terms of its loop's counter.
void ir_reader::close_loops() {
  std::map<const atom*, poly> closed;
  for (std::size_t done = 0; done < loop_variables_.size();) {
    const auto [phi, lane, value] = loop_variables_[done++];
    const unsigned back = dominators_.dominates(phi->getParent(), phi->getIncomingBlock(0)) ? 0 : 1;
    loop_summary& loop = summary_.loops[value->index];
    const poly first = signed_value(phi->getIncomingValue(1 - back), lane);
    const number next = value_of(phi->getIncomingValue(back), lane);
    // A compiler loads a bound again after each store that might have changed it.
    if (replaced(signed_value(phi->getIncomingValue(back), lane), value, first) == first) {
      closed[value] = first;
      continue;
    }
    const bool is_exact = next.is_exact && !summary_.changes_in(next.bits - value, value->index);
    const poly step = is_exact ? next.bits - value : modulo_bits(next.bits - value, bits_of(phi));
    if (summary_.changes_in(step, value->index)) {
      loop.carried.push_back({value, first, signed_value(phi->getIncomingValue(back), lane)});
      continue;
    }
    const poly sum = first + step * loop.counter;
    const bool may_wrap = !is_exact || step.range().low >= two_to(bits_of(phi) - 4) ||
                          step.range().high <= -two_to(bits_of(phi) - 4);
    closed[value] = may_wrap ? wrapped(sum, bits_of(phi), true) : sum;
    if (loop.name.empty()) loop.name = phi->getName().split('.').first.str();
  }
  // What a variable starts from, and its step, depend only on earlier loops.
  substitution close;
  for (int number = 0; number < std::ssize(summary_.loops); ++number) {
    for (const auto& [value, sum] : closed) {
      if (value->index == number) close.set(value, close(sum));
    }
  }
  const auto close_all = [&](std::vector<poly>& conditions) {
    std::vector<poly> parts;
    for (const poly& condition : conditions) {
      for (const poly& part : conjuncts(close(condition))) add_once(parts, part);
    }
    conditions = std::move(parts);
  };
  for (loop_summary& loop : summary_.loops) {
    close_all(loop.goes_on);
    for (carried_value& each : loop.carried)
      each = {each.value, close(each.first), close(each.next)};
  }
  for (access& each : summary_.accesses) {
    close_all(each.guards);
    each.address = modulo_bits(close(each.address), 64);
    for (access::use& use : each.uses) use.condition = close(use.condition);
    each.changes = close(each.changes);
  }
}

} // namespace dcl::infer
