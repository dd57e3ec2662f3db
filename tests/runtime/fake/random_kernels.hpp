// Random kernels over square buffers of words. Each is made twice from the same rolls: as code for
// a work-item, and as a meta-function.
#pragma once

#include "dcl/plan/meta.hpp"
#include "tests/runtime/fake/fake_device.hpp"

namespace dcl::fake {

/// It reads its first two pointers, and changes its third.
struct random_kernel {
  kernel_description described;
  std::shared_ptr<const clauses::meta_function> function;
  kernel_library::mapped_type item;
};

/// It is launched over (n, n), and n is even.
random_kernel make_random_kernel(dice& roll, const std::string& name, std::int64_t n);

} // namespace dcl::fake
