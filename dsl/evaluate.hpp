// Values that are the same in every run, for build options, dataset names and early errors.
#pragma once

#include "dsl/checked.hpp"

namespace dcl::checked {

/// Empty if the value is not known before the run. Throws input_error where the run would.
std::optional<number> evaluate(const term& value, const std::vector<symbol>& symbols);
std::optional<std::string> evaluate(const quoted& text, const std::vector<symbol>& symbols);

} // namespace dcl::checked
