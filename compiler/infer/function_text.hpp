// An inferred meta-function as a person would write it.
#pragma once

#include "compiler/infer/meta_function.hpp"

namespace dcl::infer {

/// The whole declaration, with `ids` ids.
std::string function_text(const inferred_function& function, const kernel_summary& summary,
                          launches& kernel, std::size_t ids);

/// The names that a written meta-function has given.
struct written_names {
  std::vector<std::string> ids;
  std::set<std::string> all;
};

/// The statements for one pointer, to go in a written meta-function.
std::string pointer_text(const inferred_function& function, launches& kernel, std::size_t parameter,
                         const written_names& written);

} // namespace dcl::infer
