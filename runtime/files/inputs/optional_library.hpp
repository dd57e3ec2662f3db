// A format's library, loaded when a file first needs it. Linked into every job, libnetcdf and matio
// would bring a second, serial HDF5 to each link and each start.
#pragma once

#include "runtime/files/inputs/stamped_file.hpp"

namespace dcl::inputs {

class optional_library {
public:
  /// Throws input_error about the input that needs it, if it cannot be loaded. It stays loaded.
  optional_library(const char* name, const stamped_file& needing);

  [[nodiscard]] void* symbol(const char* name) const;

private:
  void* handle_;
};

/// Declares a member that is called like the library's function of that name. It goes in a struct
/// that derives from optional_library.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is being declared.
#define DCL_FROM_LIBRARY(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)

/// Throws the input_error for a file whose library this build of dcl lacks.
[[noreturn]] void refuse_without(const char* library, const stamped_file& needing,
                                 std::string_view what_it_is, std::string_view other_way);

} // namespace dcl::inputs
