// The checker, which resolves a syntax tree's names and types to give a checked spec.
#pragma once

#include <utility>

#include "dsl/checked.hpp"
#include "dsl/diagnostics.hpp"
#include "dsl/signatures.hpp"
#include "dsl/syntax.hpp"

namespace dcl::dsl {

/// The names and values of `--set`.
using settings = std::vector<std::pair<std::string, std::string>>;

/// Calls `read_source` once for each file that the spec names. The result is whole only if no error
/// was found.
checked::spec check_spec(const syntax::block& spec, const settings& set,
                         const source_reader& read_source, diagnostics& found);

/// A host program's spec has only meta-functions and constants. This reports any other statement
/// but `source`, and leaves those out.
syntax::block host_declarations(syntax::block spec, diagnostics& found);

/// Checks those that are for this source's kernels, each of whose pointers gets a flat buffer of
/// its own type. The result has those kernels, and no `run` block.
checked::spec check_for_host(const syntax::block& declarations, const source_signatures& source,
                             diagnostics& found);

} // namespace dcl::dsl
