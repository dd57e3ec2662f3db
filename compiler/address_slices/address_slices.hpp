// The pass that cuts a kernel down to what the addresses through each pointer depend on.
#pragma once

#include <set>

#include "compiler/accesses/source_ir.hpp"
#include "core/address_slice.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::address_slices {

/// `name` is the kernel's in the source, which is built with `options`. A kernel that cannot be
/// sliced gives an empty list.
pointer_slices slices_of(const accesses::source_ir& source, const std::string& name,
                         const kernel_description& kernel, const std::string& options);

/// Whether the addresses of the slice's stores, or of its loads, come only from ids, arguments and
/// buffers other than those `written`. A loop that data ends may still defeat it at a launch.
bool finds_addresses(const address_slice& slice, bool of_stores,
                     const std::set<std::size_t>& written);

} // namespace dcl::address_slices
