// An access as an index into one buffer, with all that is known where it happens.
#pragma once

#include "compiler/infer/scope.hpp"

namespace dcl::infer {

struct situation {
  const access* source;
  std::size_t parameter;
  scope known;
  /// Those of the kernel's conditions that are left, simplified.
  std::vector<poly> guards{};
  /// In elements. Empty if it could be anywhere, for this reason.
  std::optional<poly> index{};
  std::string problem{};
  /// Whether whole elements are touched, just where the guards hold.
  bool is_certain = false;
};

/// One for each buffer and each arm of a choice that the address may take, less those that no
/// launch reaches. `assumed` has a list for each parameter.
std::vector<situation> situations_of(const access& touched, const kernel_summary& summary,
                                     launches& kernel, std::vector<std::vector<poly>>& assumed);

} // namespace dcl::infer
