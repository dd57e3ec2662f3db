// The search for an element that a kernel is sure to touch, and that its meta-function leaves out.
#pragma once

#include "compiler/infer/written_function.hpp"

namespace dcl::infer {

struct witness {
  const access* source;
  std::size_t parameter;
  spec_location launch;
  std::vector<std::int64_t> item;
  std::vector<std::int64_t> element;
};

/// At most one for each pointer. It tries a few work-items of each launch whose values are known,
/// with the parameters' defaults, and compares them with all that their groups declare.
std::vector<witness> find_witnesses(const kernel_summary& summary, const written_function& written,
                                    launches& kernel);

} // namespace dcl::infer
