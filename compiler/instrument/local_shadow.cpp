#include "compiler/instrument/local_shadow.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/instrument/guards.hpp"
#include "compiler/instrument/runtime_calls.hpp"
#include "core/edited_kernels.hpp"
#include "dcl/plan/instrumented.hpp"

namespace dcl::instrument {
namespace {

/// Translated warp operations look at the seats of lanes that take no part.
bool is_users_array(const llvm::Value* array) { return !array->getName().contains(board_name); }

llvm::Value* size_of_argument(llvm::IRBuilder<>& ir, const llvm::Argument& array) {
  return call_runtime(ir, "local_bytes", ir.getInt64Ty(), {ir.getInt32(array.getArgNo())});
}

/// The arrays that the launch sizes follow the others, in order.
llvm::Value* start_of_argument(llvm::IRBuilder<>& ir, const llvm::Argument& array,
                               std::int64_t fixed_bytes) {
  llvm::Value* start = ir.getInt64(fixed_bytes);
  for (const llvm::Argument& earlier : array.getParent()->args()) {
    if (&earlier == &array) break;
    if (earlier.getType() != array.getType()) continue;
    llvm::Value* padded =
        ir.CreateAdd(size_of_argument(ir, earlier), ir.getInt64(shadow_alignment - 1));
    start = ir.CreateAdd(start, ir.CreateAnd(padded, ir.getInt64(-shadow_alignment)));
  }
  return start;
}

} // namespace

bool is_shadowed(const reach& site) {
  // A struct's padding is copied with it.
  if (llvm::isa<llvm::MemTransferInst>(site.access.at) &&
      site.access.is == accesses::memory_access::kind::load)
    return false;
  return site.access.space() == accesses::memory_space::local &&
         llvm::any_of(site.arrays, is_users_array);
}

std::optional<std::int64_t> shadow_local_memory(llvm::Function& kernel,
                                                const std::vector<reach>& sites) {
  if (llvm::none_of(sites, is_shadowed)) return std::nullopt;
  std::map<const llvm::Value*, std::int64_t> starts;
  std::int64_t fixed_bytes = 0;
  for (const llvm::GlobalVariable& array : kernel.getParent()->globals()) {
    if (array.getAddressSpace() != static_cast<unsigned>(accesses::memory_space::local) ||
        !is_users_array(&array))
      continue;
    starts[&array] = fixed_bytes;
    fixed_bytes += llvm::alignTo(bytes_of_array(array).value(), shadow_alignment);
  }
  for (std::size_t number = 0; number < sites.size(); ++number) {
    if (!is_shadowed(sites[number])) continue;
    const accesses::memory_access& made = sites[number].access;
    llvm::IRBuilder<> ir(made.at);
    llvm::Value* const address = address_of(ir, made);
    llvm::Value* const bytes =
        ir.CreateMul(made.count != nullptr ? made.count : ir.getInt64(1), ir.getInt64(made.bytes));
    for (llvm::Value* array : llvm::make_filter_range(sites[number].arrays, is_users_array)) {
      const auto* passed = llvm::dyn_cast<llvm::Argument>(array);
      call_runtime(ir, "local_" + std::to_string(number), ir.getVoidTy(),
                   {passed != nullptr ? start_of_argument(ir, *passed, fixed_bytes)
                                      : ir.getInt64(starts.at(array)),
                    passed != nullptr ? size_of_argument(ir, *passed)
                                      : ir.getInt64(bytes_of_array(*array).value()),
                    ir.CreateSub(address, ir.CreatePtrToInt(array, ir.getInt64Ty())), bytes});
    }
  }
  return fixed_bytes;
}

} // namespace dcl::instrument
