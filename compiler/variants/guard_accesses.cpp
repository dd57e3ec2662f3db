#include "compiler/variants/guard_accesses.hpp"

#include <fmt/format.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>
#include <numeric>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/accesses/memory_access.hpp"
#include "compiler/variants/calls.hpp"
#include "core/errors.hpp"
#include "core/guarded_kernels.hpp"
#include "core/scalars.hpp"

namespace dcl::variants {
namespace {

struct guarded_pointer {
  /// Among the kernel's global pointers.
  unsigned number = 0;
  llvm::Argument* start = nullptr;
  llvm::Argument* limits = nullptr;
  clause_standing clauses;
  /// No element of a buffer that it may be given is smaller.
  std::uint64_t scalar_bytes = 1;
};

class guard_writer {
public:
  guard_writer(const accesses::memory_access& made, const guarded_pointer& through)
      : made_(made), through_(through), kernel_(*made.at->getFunction()), at_(made.at) {}

  void write(std::uint32_t site) {
    llvm::Value* pointer = made_.pointer();
    llvm::Value* byte = at_.CreateSub(at_.CreatePtrToInt(pointer, at_.getInt64Ty()),
                                      at_.CreatePtrToInt(through_.start, at_.getInt64Ty()));
    llvm::Value* within = at_.CreateSub(byte, limit(0));
    llvm::Value* starts = at_.CreateSub(limit(1), at_.getInt64(made_.bytes - 1));
    llvm::Value* is_named = at_.CreateICmpULT(
        within, at_.CreateSelect(at_.CreateIsNeg(starts), at_.getInt64(0), starts));
    const std::uint64_t grain = std::gcd(made_.bytes, through_.scalar_bytes);
    for (std::uint64_t step = 0; step < made_.bytes; step += grain)
      is_named = and_in_map(is_named, within, step, step + grain == made_.bytes);

    llvm::Value* is_outside = at_.CreateNot(is_named);
    record_if(is_outside, byte, site);
    at_.SetInsertPoint(made_.at);
    auto* chosen = llvm::cast<llvm::Instruction>(at_.CreateSelect(
        is_outside,
        at_.CreateConstGEP1_64(at_.getInt8Ty(), from_end(2), offsetof(breach_record, scratch)),
        pointer));
    chosen->setMetadata(steps_as_last_operand_key, llvm::MDNode::get(at_.getContext(), {}));
    made_.at->setOperand(made_.operand, chosen);
  }

private:
  [[nodiscard]] bool is_store() const { return made_.is != accesses::memory_access::kind::load; }
  /// The maps, the record and the tag are the last three arguments.
  [[nodiscard]] llvm::Value* from_end(unsigned place) const {
    return kernel_.getArg(kernel_.arg_size() - place);
  }
  /// A member of this access's `guard_limits::side`.
  llvm::Value* limit(std::uint64_t member) {
    return at_.CreateExtractElement(through_.limits, (is_store() ? 3 : 0) + member);
  }
  llvm::Value* word_of_maps(llvm::Value* index) {
    return at_.CreateZExt(
        at_.CreateLoad(at_.getInt32Ty(), at_.CreateGEP(at_.getInt32Ty(), from_end(3), index)),
        at_.getInt64Ty());
  }

  /// The driver knows the kind of guard and the size of an element, and drops the tests that are
  /// idle.
  llvm::Value* and_in_map(llvm::Value* is_named, llvm::Value* within, std::uint64_t step,
                          bool is_last) {
    llvm::Value* kinds = call_outside(at_, fmt::format("dcl_lanes_kinds{}", through_.number),
                                      at_.getInt64Ty(), {}, effect::none);
    llvm::Value* each = at_.CreateLShr(kinds, 4);
    llvm::Value* is_needed =
        at_.CreateICmpEQ(at_.CreateAnd(at_.CreateLShr(kinds, is_store() ? 0 : 2), 3),
                         at_.getInt64(static_cast<unsigned>(guard_kind::map)));
    if (!is_last)
      is_needed =
          at_.CreateAnd(is_needed, at_.CreateIsNull(at_.CreateURem(at_.getInt64(step), each)));
    llvm::BasicBlock* before = made_.at->getParent();
    llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(is_needed, made_.at, false);

    at_.SetInsertPoint(end);
    llvm::Value* element = at_.CreateUDiv(
        at_.CreateSelect(is_named, at_.CreateAdd(within, at_.getInt64(step)), at_.getInt64(0)),
        each);
    llvm::Value* page = word_of_maps(
        at_.CreateAdd(limit(2), at_.CreateUDiv(element, at_.getInt64(elements_in_page))));
    llvm::Value* bits = word_of_maps(
        at_.CreateAdd(page, at_.CreateLShr(at_.CreateAnd(element, elements_in_page - 1), 5)));
    llvm::Value* is_set = at_.CreateAnd(
        is_named,
        at_.CreateIsNotNull(at_.CreateAnd(at_.CreateLShr(bits, at_.CreateAnd(element, 31)), 1)));

    at_.SetInsertPoint(made_.at);
    llvm::PHINode* both = at_.CreatePHI(at_.getInt1Ty(), 2);
    both->addIncoming(is_named, before);
    both->addIncoming(is_set, end->getParent());
    return both;
  }

  void record_if(llvm::Value* is_outside, llvm::Value* byte, std::uint32_t site) {
    at_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_outside, made_.at, false));
    llvm::Value* reach = at_.getInt64(made_.bytes - 1);
    llvm::Value* is_in_buffer =
        at_.CreateICmpULT(at_.CreateAdd(byte, reach),
                          at_.CreateAdd(at_.CreateExtractElement(through_.limits, 6), reach));
    std::vector<llvm::Value*> arguments{
        is_store() ? at_.getInt64(1) : at_.CreateZExt(is_in_buffer, at_.getInt64Ty()), from_end(2),
        from_end(1), at_.getInt32(site | through_.number << 1U), byte};
    for (int d = 0; d < 3; ++d) {
      arguments.push_back(call_outside(at_, "get_global_id(uint)", at_.getInt64Ty(),
                                       {at_.getInt32(d)}, effect::none));
    }
    call_outside(at_, "dcl_lanes_note", at_.getVoidTy(), arguments, effect::writes);
  }

  const accesses::memory_access& made_;
  const guarded_pointer& through_;
  llvm::Function& kernel_;
  llvm::IRBuilder<> at_;
};

std::map<const llvm::Value*, guarded_pointer> guarded_pointers(
    llvm::Function& kernel, const kernel_description& described) {
  const std::vector<kernel_parameter>& parameters = described.parameters;
  // The limits come after the shifts, the folds and the launch.
  std::size_t limits =
      parameters.size() +
      2 * std::ranges::count(parameters, passing::global_pointer, &kernel_parameter::passed) + 1;
  std::map<const llvm::Value*, guarded_pointer> pointers;
  unsigned number = 0;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (parameters[p].clauses.is_guarded()) {
      const type& of = parameters[p].of;
      pointers[kernel.getArg(p)] = {number, kernel.getArg(p), kernel.getArg(limits++),
                                    parameters[p].clauses,
                                    of.fields.empty() && of.bytes > 0 ? bytes_of(of.component) : 1};
    }
    if (parameters[p].passed == passing::global_pointer) ++number;
  }
  return pointers;
}

} // namespace

std::string guard_accesses(llvm::Function& kernel, const kernel_description& described) {
  constexpr std::uint64_t most_tests = 16;
  const std::map<const llvm::Value*, guarded_pointer> pointers =
      guarded_pointers(kernel, described);
  std::vector<std::pair<accesses::memory_access, const guarded_pointer*>> guarded;
  for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
    if (made.space() != accesses::memory_space::global) continue;
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    for (const auto& [start, through] : pointers) {
      const bool is_load = made.is == accesses::memory_access::kind::load;
      if ((!origins.has_unknown && !origins.objects.contains(through.start)) ||
          !(is_load ? through.clauses.guards_reads : through.clauses.guards_writes))
        continue;
      if (origins.has_unknown || origins.objects.size() > 1 || made.index != nullptr ||
          made.count != nullptr || made.bytes / through.scalar_bytes > most_tests)
        throw input_error("one of its accesses cannot be guarded");
      guarded.emplace_back(made, &through);
    }
  }

  std::string prelude = record_functions("dcl_lanes_") + R"(
#define dcl_lanes_note(counts, to, tag, site, byte, x, y, z) ((counts) == 0 ? (void)0 : \
  dcl_lanes_set_record((__global dcl_lanes_record*)(to), tag, site, byte, (long4)((long)(x), (long)(y), (long)(z), 0)))
)";
  std::map<unsigned, std::string> macros;
  for (const auto& [start, through] : pointers)
    macros[through.number] =
        fmt::format("#define dcl_lanes_kinds{0}() ((ulong)DCL_GUARD_{0})\n", through.number);
  for (const auto& [number, macro] : macros) prelude += macro;
  for (const auto& [made, through] : guarded) {
    const accesses::source_line at = accesses::line_of(*made.at);
    const std::string place = fmt::format("{}:{}", at.file, at.line);
    if (at.line > 0) prelude += site_note(place);
    guard_writer(made, *through)
        .write(site_number(place, made.is != accesses::memory_access::kind::load));
  }
  return prelude;
}

} // namespace dcl::variants
