#include "compiler/driver/launch_analyses.hpp"

#include "compiler/address_slices/address_slices.hpp"
#include "core/archive.hpp"
#include "core/edited_kernels.hpp"

namespace dcl::driver {

void add_launch_analyses(kernel_description& kernel, const source_description& source,
                         infer::inference& analysis) {
  kernel.sure_accesses = analysis.sure_accesses_of(kernel);
  const pointer_slices slices = address_slices::slices_of(
      analysis.readable_source_of(kernel), name_in_text(source, kernel), kernel, source.options);
  if (!slices.empty()) kernel.pointer_slices = saved(slices);
}

} // namespace dcl::driver
