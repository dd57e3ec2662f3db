// Support functions for the accesses that are no plain load or store.
#pragma once

#include "compiler/ptx/lifted.hpp"
#include "compiler/ptx/support.hpp"

namespace dcl::ptx {

/// The function takes a pointer to global or local memory, and the instruction's values.
std::string define_atomic(support& library, const access& atomic, bool is_global);
/// The function takes a pointer to global memory.
std::string define_unchanging_load(support& library, const access& load);

} // namespace dcl::ptx
