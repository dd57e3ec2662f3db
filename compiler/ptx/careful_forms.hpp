// The forms of a kernel that keep a GPU's result on a device that would not, as it stands.
#pragma once

#include <functional>

#include "compiler/base/plain_source.hpp"
#include "compiler/ptx/lifted.hpp"
#include "compiler/ptx/support.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

/// `kernel` still has placeholders for its sync points, and changes only in its `flag_stores_of`.
/// `text_of` is given each form in a module of its own. It throws only if it cannot make the form
/// by turns.
base::careful_forms careful_forms_of(llvm::Function& kernel, lifted_kernel& lifted,
                                     std::size_t most_items, support& library,
                                     const std::function<std::string(llvm::Function&)>& text_of);

} // namespace dcl::ptx
