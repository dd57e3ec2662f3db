// An analysis of which parameters decide the accesses that a kernel makes.
#pragma once

#include "compiler/instrument/reach.hpp"

namespace dcl::instrument {

/// For each parameter: whether its value, or its buffer's contents, may change the address of an
/// access that is not safe, or whether that is made. `all` are all of the kernel's accesses.
/// So too if they may change one of the `others`.
std::vector<bool> steering_parameters(llvm::Function& kernel, const std::vector<reach>& all,
                                      const std::vector<const llvm::Value*>& others = {});

} // namespace dcl::instrument
