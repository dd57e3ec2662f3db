// A kernel's sure accesses as a meta-function, so that range arithmetic gives their bytes.
#pragma once

#include "core/sure_accesses.hpp"
#include "runtime/planning/clauses/meta_function.hpp"

namespace dcl::clauses {

/// A footprint is clipped to its buffer, and these must not be. So they all name one more
/// parameter, which is so large that a buffer's first byte can lie at `sure_margin` in it.
constexpr std::int64_t sure_margin = std::int64_t{1} << 50;

struct sure_function {
  struct site : sure_site {
    /// Its accesses in `function`: the reads of index buffers that it implies, and then its own.
    std::size_t first_implied = 0;
    std::size_t own = 0;
  };

  std::shared_ptr<const meta_function> function;
  std::vector<site> sites;

  [[nodiscard]] const access& access_of(const site& one) const {
    return function->accesses[one.own];
  }
  [[nodiscard]] bool is_indexed(const site& one) const { return one.first_implied < one.own; }
};

/// Null if the kernel has none.
std::shared_ptr<const sure_function> sure_function_of(const kernel_description& kernel);

} // namespace dcl::clauses
