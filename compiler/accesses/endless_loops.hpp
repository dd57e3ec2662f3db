// The analysis of which buffers' values decide whether a kernel ends. A guard gives a stopped load
// a wrong value, with which a walk along a list, say, would go on for ever.
#pragma once

#include <cstddef>
#include <set>

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::accesses {

/// The pointers, by their place among the arguments, whose values may end a loop that no counter
/// ends.
std::set<std::size_t> pointers_that_end_loops(llvm::Function& kernel);

} // namespace dcl::accesses
