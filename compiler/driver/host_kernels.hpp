// The kernels of an OpenCL host program. They come one source at a time, and with no launches.
#pragma once

#include "compiler/edits/kernel_source.hpp"
#include "dsl/checked.hpp"
#include "dsl/syntax.hpp"

namespace dcl::driver {

struct host_kernel {
  /// With the kernel's careful forms.
  source_description source;
  /// With its variants.
  kernel_description described;
  /// Its constants, and then its meta-function. Empty if it has none.
  checked::block declarations{};
};

/// `written` is from `host_declarations`, and has no error for this source. The kernel's
/// meta-function is revised or inferred, for launches `with_offsets` or without.
host_kernel analyse_host_kernel(const edits::kernel_source& source, const std::string& name,
                                const syntax::block& written, bool with_offsets);

/// With no meta-function and no variants, for that reason.
host_kernel unanalysed_host_kernel(const edits::kernel_source& source, const std::string& name,
                                   const std::string& reason);

/// With its careful forms alone, which is all that one device needs for the right result.
host_kernel provisional_host_kernel(const edits::kernel_source& source, const std::string& name);

} // namespace dcl::driver
