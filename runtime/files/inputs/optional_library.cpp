#include "runtime/files/inputs/optional_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/errors.hpp"

namespace dcl::inputs {

optional_library::optional_library(const char* name, const stamped_file& needing)
    : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  needing.refuse(fmt::format(
      "it needs the library {}, which cannot be loaded: {}\nInstall that on every node of the job.",
      name, dlerror()));
}

void* optional_library::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr)
    throw run_error(fmt::format("an input's library is too old: {}", dlerror()));
  return found;
}

void refuse_without(const char* library, const stamped_file& needing, std::string_view what_it_is,
                    std::string_view other_way) {
  needing.refuse(fmt::format(
      "it is {}, and this dcl was built without {}\n{}, or build dcl with that library.",
      what_it_is, library, other_way));
}

} // namespace dcl::inputs
