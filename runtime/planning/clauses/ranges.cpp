// The parts of dcl/plan/slices.hpp that meta-functions and the `run` block share.
#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/errors.hpp"
#include "dcl/plan/slices.hpp"

namespace dcl {

std::int64_t range::count() const {
  if (step == 0)
    throw input_error(
        fmt::format("the range from {} to {} has step 0", first.value(), bound.value()));
  const int direction = step > 0 ? 1 : -1;
  const wide_int reach =
      (wide_int{bound.value()} - first.value()) * direction - (includes_bound ? 0 : 1);
  const wide_int values = reach < 0 ? 0 : reach / (wide_int{step.value()} * direction) + 1;
  if (values > INT64_MAX)
    throw input_error(fmt::format("the range from {} to {} has too many values to count",
                                  first.value(), bound.value()));
  return static_cast<std::int64_t>(values);
}

void throw_outside_table(const char* name, std::int64_t index, std::size_t size) {
  throw input_error(
      fmt::format("the index {} is outside the table '{}', whose size is {}", index, name, size));
}

} // namespace dcl
