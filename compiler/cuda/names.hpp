// The names that a source gives its kernels and variables, from their symbols.
#pragma once

#include <string>
#include <vector>

namespace dcl::cuda {

struct source_name {
  /// Demangled, without what compilers spell differently, as in `void a::reduce<float>(float*)`.
  std::string signature;
  /// As in `a::reduce<float>`.
  std::string name;
};

source_name name_of_symbol(const std::string& symbol);

/// `reduce` for `reduce<float>`.
std::string without_arguments(const std::string& name);

/// Whether `written` is `name`, or `name` without its outer namespaces.
bool ends_in(const std::string& name, const std::string& written);

/// The symbols that `written` may mean: those that it spells most fully.
std::vector<std::string> symbols_meant(const std::string& written,
                                       const std::vector<std::string>& symbols);

} // namespace dcl::cuda
