// A syntax tree to a checked spec.
#pragma once

#include <utility>

#include "dsl/checked.hpp"
#include "dsl/diagnostics.hpp"
#include "dsl/signatures.hpp"
#include "dsl/syntax.hpp"

namespace dcl {

/// The names and values of `--set`.
using settings = std::vector<std::pair<std::string, std::string>>;

/// Calls `read_source` once for each file that the spec names. The result is whole only if no error
/// was found.
checked::spec check_spec(const syntax::block& spec, const settings& set,
                         const source_reader& read_source, diagnostics& found);

} // namespace dcl
