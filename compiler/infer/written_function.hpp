// A meta-function that the spec gives, in a form that can be tried on single work-items.
#pragma once

#include "compiler/infer/clause.hpp"

namespace dcl::infer {

struct written_clause {
  spec_location where;
  std::size_t parameter = 0;
  bool changes = false;
  /// From the outside in: a condition, or a loop.
  std::vector<std::variant<poly, clause_loop>> enclosures;
  std::vector<index_range> indices;
};

struct written_function {
  written_function(const checked::kernel& written, const spec_index& spec, launches& kernel);

  per unit;
  std::vector<written_clause> clauses;
  /// The parameters whose elements it looks up, which counts as reading them.
  std::set<std::size_t> index_buffers;
  std::vector<std::string> ids;
  /// Its ids, constants and loops' variables.
  std::set<std::string> names;
};

} // namespace dcl::infer
