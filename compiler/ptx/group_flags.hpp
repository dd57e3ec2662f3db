// Local variables that every work-item of a group sets, as in `done = 1; barrier; ...`.
#pragma once

#include <vector>

namespace llvm {
class Function;
class StoreInst;
} // namespace llvm

namespace dcl::ptx {

/// The stores that must be made volatile. PoCL 3.1 sees that such a variable is always written
/// before it is read, and otherwise gives each work-item a copy of its own.
std::vector<llvm::StoreInst*> flag_stores_of(llvm::Function& kernel);

} // namespace dcl::ptx
